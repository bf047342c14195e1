package main

func Example() {
	main()
	// Output:
	// On an atomic register:
	//   North refuses: it cannot read the balance
	//   South refuses: it cannot read the balance
	//   once the line is back, the balance is 100
	// On Dynamo:
	//   North pays 80, and shows 20
	//   South pays 80, and shows 20
	//   once the line is back, the balance is -60
}
