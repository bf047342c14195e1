package main

func Example() {
	main()
	// Output:
	// Over reliable broadcast, P3 reads:
	//   P2: Room 515.
	//   P1: Where is the lecture?
	// Over causal broadcast, P3 reads:
	//   P1: Where is the lecture?
	//   P2: Room 515.
}
