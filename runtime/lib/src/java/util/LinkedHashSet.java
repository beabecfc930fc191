package java.util;

/** The keys of a LinkedHashMap. */
public class LinkedHashSet<E> extends HashSet<E> {
    public LinkedHashSet() {
        super(new LinkedHashMap<E, Object>());
    }

    public LinkedHashSet(int capacity) {
        super(new LinkedHashMap<E, Object>(capacity));
    }

    public LinkedHashSet(Collection<? extends E> elements) {
        this();
        addAll(elements);
    }

    public E getFirst() {
        return iterator().next();
    }

    public E getLast() {
        if (isEmpty())
            throw new NoSuchElementException();
        return ((LinkedHashMap<E, Object>) map).tail.key;
    }

    public E removeFirst() {
        E first = getFirst();
        remove(first);
        return first;
    }

    public E removeLast() {
        E last = getLast();
        remove(last);
        return last;
    }
}
