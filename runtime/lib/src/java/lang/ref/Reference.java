package java.lang.ref;

/**
 * A reference whose referent field the collector treats specially: it clears it instead of keeping its target alive.
 */
public abstract class Reference<T> {
    private T referent;
    volatile ReferenceQueue<? super T> queue;
    volatile Reference<?> next;
    /** Reserved for the collector's list of the references that it has found. */
    private transient Reference<?> discovered;

    Reference(T referent, ReferenceQueue<? super T> queue) {
        this.referent = referent;
        this.queue = queue;
        if (queue != null && referent != null)
            queue.watch(this);
    }

    public T get() {
        return referent;
    }

    public boolean refersTo(T object) {
        return referent == object;
    }

    public void clear() {
        ReferenceQueue<? super T> registered = queue;
        if (registered != null)
            registered.forget(this);
        referent = null;
    }

    public boolean enqueue() {
        referent = null;
        ReferenceQueue<? super T> registered = queue;
        return registered != null && registered.enqueue(this);
    }

    /** Being passed here is enough to keep an object alive until the call. */
    public static void reachabilityFence(Object object) {}
}
