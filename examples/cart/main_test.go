package main

// The first loses the mouse, and the second brings back the book.
func Example() {
	main()
	// Output:
	// The cart has a book. Apart, the laptop removes it and adds a cable, and the phone adds a mouse.
	// the last writer wins    [cable]
	// the union of siblings   [book cable mouse]
	// an observed-remove set  [cable mouse]
}
