package java.lang.ref;

import java.util.ArrayList;

/**
 * Delivers references that the collector has cleared. There is no handler thread: the queue watches its references
 * weakly, and looks for cleared ones when it is polled after a collection.
 */
public class ReferenceQueue<T> {
    private static final long POLL_MILLIS = 10;

    private final ArrayList<WeakReference<Reference<?>>> watched = new ArrayList<>();
    /** Refers to garbage, so it is cleared by the first collection after the last scan. */
    private WeakReference<Object> canary = new WeakReference<>(null);
    private Reference<?> head;

    public ReferenceQueue() {}

    synchronized void watch(Reference<?> reference) {
        scan();
        watched.add(new WeakReference<>(reference));
    }

    /** Marks a reference that the program cleared itself, which only an explicit enqueue may deliver. */
    synchronized void forget(Reference<?> reference) {
        if (reference.queue != null && !reference.refersTo(null))
            reference.next = reference;
    }

    synchronized boolean enqueue(Reference<?> reference) {
        if (reference.queue == null)
            return false;
        reference.queue = null;
        reference.next = head;
        head = reference;
        notifyAll();
        return true;
    }

    private void scan() {
        if (!canary.refersTo(null))
            return;
        canary = new WeakReference<>(new Object());
        watched.removeIf(watch -> {
            Reference<?> reference = watch.get();
            if (reference == null || reference.next == reference)
                return true;
            if (reference.refersTo(null))
                enqueue(reference);
            return reference.queue == null;
        });
    }

    public synchronized Reference<? extends T> poll() {
        scan();
        Reference<?> first = head;
        if (first != null) {
            head = first.next;
            first.next = null;
        }
        return (Reference<? extends T>) first;
    }

    public Reference<? extends T> remove() throws InterruptedException {
        return remove(0);
    }

    public synchronized Reference<? extends T> remove(long millis) throws InterruptedException {
        if (millis < 0)
            throw new IllegalArgumentException("Negative timeout value");
        long start = System.nanoTime();
        Reference<? extends T> first;
        while ((first = poll()) == null && (millis == 0 || (System.nanoTime() - start) / 1_000_000 < millis))
            wait(POLL_MILLIS);
        return first;
    }
}
