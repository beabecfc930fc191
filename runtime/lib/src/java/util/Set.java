package java.util;

public interface Set<E> extends Collection<E> {
    static <E> Set<E> copyOf(Collection<? extends E> elements) {
        return Immutables.set(new LinkedHashSet<>(elements).toArray());
    }

    static <E> Set<E> of() {
        return Immutables.set();
    }

    static <E> Set<E> of(E e1) {
        return Immutables.set(e1);
    }

    static <E> Set<E> of(E e1, E e2) {
        return Immutables.set(e1, e2);
    }

    static <E> Set<E> of(E e1, E e2, E e3) {
        return Immutables.set(e1, e2, e3);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4) {
        return Immutables.set(e1, e2, e3, e4);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5) {
        return Immutables.set(e1, e2, e3, e4, e5);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5, E e6) {
        return Immutables.set(e1, e2, e3, e4, e5, e6);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7) {
        return Immutables.set(e1, e2, e3, e4, e5, e6, e7);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7, E e8) {
        return Immutables.set(e1, e2, e3, e4, e5, e6, e7, e8);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7, E e8, E e9) {
        return Immutables.set(e1, e2, e3, e4, e5, e6, e7, e8, e9);
    }

    static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5, E e6, E e7, E e8, E e9, E e10) {
        return Immutables.set(e1, e2, e3, e4, e5, e6, e7, e8, e9, e10);
    }

    static <E> Set<E> of(E... elements) {
        return Immutables.set(Arrays.copyOf(elements, elements.length, Object[].class));
    }
}
