/* Each model is one process with a d_step for each move, and keeps its messages in bits. That
   gives Spin the smallest states that it can have, and none in the middle of a step. */

#define BIT(i) (1 << (i))
#define HAS(set, i) ((set) & BIT(i))
#define COUNT(s) (((s) & 1) + ((s) >> 1 & 1) + ((s) >> 2 & 1) + ((s) >> 3 & 1) + ((s) >> 4 & 1) + ((s) >> 5 & 1) + ((s) >> 6 & 1))

/* OUTER(n, f) is f(0) ... f(n-1), and INNER(n, f, x) is f(x, 0) ... f(x, n-1). */
#define OUTER(n, f) OUTER_(n, f)
#define OUTER_(n, f) OUTER##n(f)
#define OUTER1(f) f(0)
#define OUTER2(f) OUTER1(f) f(1)
#define OUTER3(f) OUTER2(f) f(2)
#define OUTER4(f) OUTER3(f) f(3)
#define OUTER5(f) OUTER4(f) f(4)
#define OUTER6(f) OUTER5(f) f(5)
#define OUTER7(f) OUTER6(f) f(6)
#define INNER(n, f, x) INNER_(n, f, x)
#define INNER_(n, f, x) INNER##n(f, x)
#define INNER1(f, x) f(x, 0)
#define INNER2(f, x) INNER1(f, x) f(x, 1)
#define INNER3(f, x) INNER2(f, x) f(x, 2)
#define INNER4(f, x) INNER3(f, x) f(x, 3)
#define INNER5(f, x) INNER4(f, x) f(x, 4)
#define INNER6(f, x) INNER5(f, x) f(x, 5)
#define INNER7(f, x) INNER6(f, x) f(x, 6)

hidden byte i, j;
