package java.util;

/** A collection in terms of its iterator and size. */
public abstract class AbstractCollection<E> implements Collection<E> {
    protected AbstractCollection() {}

    public boolean isEmpty() {
        return size() == 0;
    }

    public boolean contains(Object wanted) {
        for (E element : this) {
            if (Objects.equals(wanted, element))
                return true;
        }
        return false;
    }

    public boolean containsAll(Collection<?> elements) {
        for (Object element : elements) {
            if (!contains(element))
                return false;
        }
        return true;
    }

    public Object[] toArray() {
        Object[] array = new Object[size()];
        int count = 0;
        for (E element : this) array[count++] = element;
        return array;
    }

    public <T> T[] toArray(T[] array) {
        Object[] elements = toArray();
        if (array.length < elements.length)
            array = Arrays.copyOf(array, elements.length);
        System.arraycopy(elements, 0, array, 0, elements.length);
        if (array.length > elements.length)
            array[elements.length] = null;
        return array;
    }

    public boolean add(E element) {
        throw new UnsupportedOperationException();
    }

    public boolean addAll(Collection<? extends E> elements) {
        boolean changed = false;
        for (E element : elements) changed |= add(element);
        return changed;
    }

    public boolean remove(Object element) {
        return removeFirstMatch(iterator(), element);
    }

    static boolean removeFirstMatch(Iterator<?> it, Object wanted) {
        while (it.hasNext()) {
            if (Objects.equals(wanted, it.next())) {
                it.remove();
                return true;
            }
        }
        return false;
    }

    public boolean removeAll(Collection<?> elements) {
        return removeIf(elements::contains);
    }

    public boolean retainAll(Collection<?> elements) {
        return removeIf(element -> !elements.contains(element));
    }

    public void clear() {
        removeIf(element -> true);
    }

    public String toString() {
        StringBuilder text = new StringBuilder("[");
        String separator = "";
        for (E element : this) {
            text.append(separator).append(element == this ? "(this Collection)" : element);
            separator = ", ";
        }
        return text.append(']').toString();
    }
}
