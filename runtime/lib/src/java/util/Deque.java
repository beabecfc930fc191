package java.util;

/** A double-ended queue. Unlike the JDK's, it supplies the methods that are mere synonyms of others. */
public interface Deque<E> extends Queue<E>, SequencedCollection<E> {
    E pollFirst();
    E pollLast();
    E peekFirst();
    E peekLast();
    Iterator<E> descendingIterator();

    default boolean offerFirst(E element) {
        addFirst(element);
        return true;
    }

    default boolean offerLast(E element) {
        addLast(element);
        return true;
    }

    default boolean offer(E element) {
        addLast(element);
        return true;
    }

    default E remove() {
        return removeFirst();
    }

    default E poll() {
        return pollFirst();
    }

    default E element() {
        return getFirst();
    }

    default E peek() {
        return peekFirst();
    }

    default void push(E element) {
        addFirst(element);
    }

    default E pop() {
        return removeFirst();
    }

    default boolean removeFirstOccurrence(Object element) {
        return remove(element);
    }

    default boolean removeLastOccurrence(Object element) {
        return AbstractCollection.removeFirstMatch(descendingIterator(), element);
    }
}
