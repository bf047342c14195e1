package dynamo

// client is a [Coordinator] with some quorums. It turns away the requests that make no sense.
type client[V any] struct {
	coordinator *Coordinator[V]
	quorums     Quorums
}

func (c client[V]) With(q Quorums) Store[V] { return client[V]{c.coordinator, c.quorums.with(q)} }

func (c client[V]) Get(key string, done func(Result[V], error)) {
	if tell := telling(key, done); c.admits(key, Context{}, 0, tell) {
		c.coordinator.onGet(key, c.quorums, tell)
	}
}

func (c client[V]) Put(key string, v V, seen Context, done func(Context, error)) {
	c.write(key, Version[V]{Value: v}, seen, done)
}

func (c client[V]) Delete(key string, seen Context, done func(Context, error)) {
	c.write(key, Version[V]{Deleted: true}, seen, done)
}

func (c client[V]) write(key string, v Version[V], seen Context, done func(Context, error)) {
	tell := telling(key, func(r Result[V], err error) {
		if done != nil {
			done(r.Context, err)
		}
	})
	if c.admits(key, seen, sizeOf(v.Value, seen.Clock), tell) {
		c.coordinator.onWrite(key, v, seen.Clock, c.quorums, tell)
	}
}

func telling[V any](key string, done func(Result[V], error)) func(Siblings[V], error) {
	return func(versions Siblings[V], err error) {
		if err != nil {
			versions = nil
		}
		if done != nil {
			done(versions.Result(key), err)
		}
	}
}

func (c client[V]) admits(key string, seen Context, size int, tell func(Siblings[V], error)) bool {
	var err error
	switch {
	case len(key) > MaxKey:
		err = ErrKey
	case size > MaxValue:
		err = ErrValue
	case seen.Key != key && len(seen.Clock) > 0: // KV3: each key numbers its own writes, so it would seem to have seen some
		err = ErrContext
	case !c.quorums.within(c.coordinator.config.N):
		err = ErrQuorums
	default:
		return true
	}
	c.coordinator.answered.Trigger(func() { tell(nil, err) })
	return false
}
