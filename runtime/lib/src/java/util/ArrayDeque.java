package java.util;

import java.io.Serializable;
import java.util.function.Predicate;

/** A deque in a circular array. Unused slots are null, and the one at tail always is. */
public class ArrayDeque<E> extends AbstractCollection<E> implements Deque<E>, Cloneable, Serializable {
    transient Object[] elements;
    transient int head;
    transient int tail;

    public ArrayDeque() {
        this(16);
    }

    public ArrayDeque(int capacity) {
        elements = new Object[capacity < 1 ? 1 : capacity + 1];
    }

    public ArrayDeque(Collection<? extends E> source) {
        this(source.size());
        addAll(source);
    }

    /** Returns the first size elements from head, unwrapped into a new array. */
    private Object[] unwrap(int size, int length) {
        Object[] copy = new Object[length];
        int beforeWrap = Math.min(size, elements.length - head);
        System.arraycopy(elements, head, copy, 0, beforeWrap);
        System.arraycopy(elements, 0, copy, beforeWrap, size - beforeWrap);
        return copy;
    }

    /** Called before the last spare slot is filled, so that running out of memory leaves the deque whole. */
    private void grow() {
        int length = elements.length;
        elements = unwrap(length - 1, length < 64 ? 2 * length + 2 : length + length / 2);
        head = 0;
        tail = length - 1;
    }

    private int slot(int position) {
        return position < elements.length - head ? head + position : position - (elements.length - head);
    }

    public int size() {
        return tail >= head ? tail - head : tail - head + elements.length;
    }

    public boolean isEmpty() {
        return head == tail;
    }

    public void addFirst(E element) {
        if (element == null)
            throw new NullPointerException();
        if ((head == 0 ? elements.length : head) - 1 == tail)
            grow();
        head = (head == 0 ? elements.length : head) - 1;
        elements[head] = element;
    }

    public void addLast(E element) {
        if (element == null)
            throw new NullPointerException();
        int next = tail + 1 == elements.length ? 0 : tail + 1;
        if (next == head) {
            grow();
            next = tail + 1;
        }
        elements[tail] = element;
        tail = next;
    }

    public boolean add(E element) {
        addLast(element);
        return true;
    }

    public E pollFirst() {
        Object[] slots = elements;
        int index = head;
        Object element = slots[index];
        if (element != null) {
            slots[index] = null;
            head = index + 1 == slots.length ? 0 : index + 1;
        }
        return (E) element;
    }

    public E pollLast() {
        int index = (tail == 0 ? elements.length : tail) - 1;
        Object element = elements[index];
        if (element != null) {
            elements[index] = null;
            tail = index;
        }
        return (E) element;
    }

    public E peekFirst() {
        return (E) elements[head];
    }

    public E peekLast() {
        return (E) elements[(tail == 0 ? elements.length : tail) - 1];
    }

    private static <E> E existing(E element) {
        if (element == null)
            throw new NoSuchElementException();
        return element;
    }

    public E getFirst() {
        return existing(peekFirst());
    }

    public E getLast() {
        return existing(peekLast());
    }

    public E removeFirst() {
        return existing(pollFirst());
    }

    public E removeLast() {
        return existing(pollLast());
    }

    public void clear() {
        while (head != tail) pollFirst();
    }

    private void removeAt(int position) {
        int size = size();
        if (position < size / 2) {
            for (int i = position; i > 0; i--) elements[slot(i)] = elements[slot(i - 1)];
            pollFirst();
        } else {
            for (int i = position; i < size - 1; i++) elements[slot(i)] = elements[slot(i + 1)];
            pollLast();
        }
    }

    public boolean removeIf(Predicate<? super E> filter) {
        ArrayList<E> kept = new ArrayList<>(this);
        if (!kept.removeIf(filter))
            return false;
        clear();
        addAll(kept);
        return true;
    }

    public Object[] toArray() {
        return unwrap(size(), size());
    }

    public ArrayDeque<E> clone() {
        try {
            ArrayDeque<E> copy = (ArrayDeque<E>) super.clone();
            copy.elements = elements.clone();
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new InternalError(e);
        }
    }

    public Iterator<E> iterator() {
        return new Itr(0, 1);
    }

    public Iterator<E> descendingIterator() {
        return new Itr(size() - 1, -1);
    }

    /** As in the JDK, it visits the slots that were full when it was made, and fails if one was emptied or moved. */
    private final class Itr implements Iterator<E> {
        private final Object[] slots = elements;
        private final int step;
        private int cursor;
        private int remaining = size();
        private int lastReturned = -1;

        Itr(int position, int step) {
            cursor = slot(Math.max(position, 0));
            this.step = step;
        }

        public boolean hasNext() {
            return remaining > 0;
        }

        public E next() {
            if (remaining == 0)
                throw new NoSuchElementException();
            Object element = slots[cursor];
            if (element == null || slots != elements)
                throw new ConcurrentModificationException();
            lastReturned = cursor;
            int next = cursor + step;
            cursor = next == slots.length ? 0 : next < 0 ? slots.length - 1 : next;
            remaining--;
            return (E) element;
        }

        public void remove() {
            if (lastReturned < 0)
                throw new IllegalStateException();
            int position = Math.floorMod(lastReturned - head, elements.length);
            if (position >= size())
                throw new ConcurrentModificationException();
            removeAt(position);
            cursor = slot(step > 0 ? position : Math.max(position - 1, 0));
            lastReturned = -1;
        }
    }
}
