// Package exercises is the correction key: worked exercises as .upon files. Its test
// plays each one, and "upon play FILE" draws it. Those that need a delay chosen for each
// message, or an algorithm that is wrong, are Go tests beside them.
//
// The files in faulty show what goes wrong without one line of an algorithm. They hold only
// with that fault planted, as "go run ./internal/measure" does.
package exercises
