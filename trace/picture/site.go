package picture

import (
	"io"
	"net/url"
	"slices"
)

// IndexFile is the first page of a site.
const IndexFile = "index.html"

// Site is some runs under headings, as static pages.
type Site struct {
	Title    string
	Chapters []Chapter
}

// Chapter is the runs under one heading.
type Chapter struct {
	Heading string
	Runs    []*Run
}

// Add puts a run under a heading. Its title names its files.
func (s *Site) Add(heading string, r *Run) {
	i := slices.IndexFunc(s.Chapters, func(c Chapter) bool { return c.Heading == heading })
	if i < 0 {
		i, s.Chapters = len(s.Chapters), append(s.Chapters, Chapter{Heading: heading})
	}
	s.Chapters[i].Runs = append(s.Chapters[i].Runs, r)
}

// File is one file of a site, with what writes it.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Files gives the index, and a page and an SVG for each run.
func (s *Site) Files(d Drawing) []File {
	files := []File{{IndexFile, func(w io.Writer) error {
		return templates().ExecuteTemplate(w, "index", struct {
			frame
			*Site
			Path func(string) string
		}{newFrame(), s, url.PathEscape})
	}}}
	for _, c := range s.Chapters {
		for _, r := range c.Runs {
			files = append(files,
				File{r.Title + ".html", func(w io.Writer) error { return r.page(w, d, IndexFile) }},
				File{r.Title + ".svg", func(w io.Writer) error { return r.SVG(w, d) }})
		}
	}
	return files
}
