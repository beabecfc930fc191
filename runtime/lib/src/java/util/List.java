package java.util;

import java.util.function.UnaryOperator;

public interface List<E> extends SequencedCollection<E> {
    E get(int index);
    E set(int index, E element);
    void add(int index, E element);
    boolean addAll(int index, Collection<? extends E> elements);
    E remove(int index);
    int indexOf(Object element);
    int lastIndexOf(Object element);
    ListIterator<E> listIterator();
    ListIterator<E> listIterator(int index);
    List<E> subList(int from, int to);

    default void sort(Comparator<? super E> order) {
        E[] elements = (E[]) toArray();
        Arrays.sort(elements, order);
        Collections.overwrite(this, elements);
    }

    default void replaceAll(UnaryOperator<E> operator) {
        for (ListIterator<E> it = listIterator(); it.hasNext();) it.set(operator.apply(it.next()));
    }

    default void addFirst(E element) {
        add(0, element);
    }

    default void addLast(E element) {
        add(element);
    }

    default E getFirst() {
        checkNotEmpty();
        return get(0);
    }

    default E getLast() {
        checkNotEmpty();
        return get(size() - 1);
    }

    default E removeFirst() {
        checkNotEmpty();
        return remove(0);
    }

    default E removeLast() {
        checkNotEmpty();
        return remove(size() - 1);
    }

    default List<E> reversed() {
        return new ReversedList<>(this);
    }

    private void checkNotEmpty() {
        if (isEmpty())
            throw new NoSuchElementException();
    }

    static <E> List<E> copyOf(Collection<? extends E> elements) {
        return Immutables.list(elements.toArray());
    }

    static <E> List<E> of() {
        return Immutables.list();
    }

    static <E> List<E> of(E e1) {
        return Immutables.list(e1);
    }

    static <E> List<E> of(E e1, E e2) {
        return Immutables.list(e1, e2);
    }

    static <E> List<E> of(E e1, E e2, E e3) {
        return Immutables.list(e1, e2, e3);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4) {
        return Immutables.list(e1, e2, e3, e4);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4, E e5) {
        return Immutables.list(e1, e2, e3, e4, e5);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4, E e5, E e6) {
        return Immutables.list(e1, e2, e3, e4, e5, e6);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7) {
        return Immutables.list(e1, e2, e3, e4, e5, e6, e7);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7, E e8) {
        return Immutables.list(e1, e2, e3, e4, e5, e6, e7, e8);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7, E e8, E e9) {
        return Immutables.list(e1, e2, e3, e4, e5, e6, e7, e8, e9);
    }

    static <E> List<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7, E e8, E e9, E e10) {
        return Immutables.list(e1, e2, e3, e4, e5, e6, e7, e8, e9, e10);
    }

    static <E> List<E> of(E... elements) {
        return Immutables.list(Arrays.copyOf(elements, elements.length, Object[].class));
    }
}
