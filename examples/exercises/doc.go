// Package exercises is the correction key: worked exercises as .upon files. Its test
// plays each one, and "upon play FILE" draws it.
package exercises
