package java.util;

/** What lists and deques have had in common since Java 21. */
public interface SequencedCollection<E> extends Collection<E> {
    void addFirst(E element);
    void addLast(E element);
    E getFirst();
    E getLast();
    E removeFirst();
    E removeLast();
}
