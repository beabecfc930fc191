package java.util;

public abstract class AbstractSet<E> extends AbstractCollection<E> implements Set<E> {
    protected AbstractSet() {}

    public boolean equals(Object other) {
        return other == this || other instanceof Set<?> that && size() == that.size() && containsAll(that);
    }

    public int hashCode() {
        int hash = 0;
        for (E element : this) hash += Objects.hashCode(element);
        return hash;
    }

    public boolean removeAll(Collection<?> elements) {
        if (size() <= elements.size())
            return super.removeAll(elements);
        boolean changed = false;
        for (Object element : elements) changed |= remove(element);
        return changed;
    }
}
