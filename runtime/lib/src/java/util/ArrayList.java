package java.util;

import java.io.Serializable;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A list in an array that starts with room for ten elements and grows by half. */
public class ArrayList<E> extends AbstractList<E> implements RandomAccess, Cloneable, Serializable {
    private static final int DEFAULT_CAPACITY = 10;
    /** Shared by the lists that will get the default capacity with their first element. */
    private static final Object[] UNALLOCATED = {};

    transient Object[] elementData;
    private int size;

    public ArrayList() {
        elementData = UNALLOCATED;
    }

    public ArrayList(int capacity) {
        if (capacity < 0)
            throw new IllegalArgumentException("Illegal Capacity: " + capacity);
        elementData = new Object[capacity];
    }

    public ArrayList(Collection<? extends E> elements) {
        Object[] array = elements.toArray();
        elementData = array.getClass() == Object[].class ? array : Arrays.copyOf(array, array.length, Object[].class);
        size = array.length;
    }

    private Object[] copyWithLength(int length) {
        Object[] copy = new Object[length];
        System.arraycopy(elementData, 0, copy, 0, size);
        return copy;
    }

    public void ensureCapacity(int needed) {
        if (needed > elementData.length)
            grow(needed);
    }

    private void grow(int needed) {
        int preferred = elementData == UNALLOCATED ? DEFAULT_CAPACITY : elementData.length + (elementData.length >> 1);
        elementData = copyWithLength(preferred > needed ? preferred : needed);
    }

    public void trimToSize() {
        elementData = copyWithLength(size);
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    public E get(int index) {
        if (index < 0 || index >= size)
            Objects.checkIndex(index, size);
        return (E) elementData[index];
    }

    public E set(int index, E element) {
        if (index < 0 || index >= size)
            Objects.checkIndex(index, size);
        Object previous = elementData[index];
        elementData[index] = element;
        return (E) previous;
    }

    public boolean add(E element) {
        int index = size;
        if (index == elementData.length)
            grow(index + 1);
        elementData[index] = element;
        size = index + 1;
        modCount++;
        return true;
    }

    public void add(int index, E element) {
        openGap(index, 1);
        elementData[index] = element;
    }

    public boolean addAll(Collection<? extends E> elements) {
        return insert(size, elements.toArray());
    }

    public boolean addAll(int index, Collection<? extends E> elements) {
        return insert(index, elements.toArray());
    }

    private boolean insert(int index, Object[] added) {
        openGap(index, added.length);
        System.arraycopy(added, 0, elementData, index, added.length);
        return added.length > 0;
    }

    private void openGap(int index, int length) {
        checkPosition(index);
        if (length > elementData.length - size)
            grow(size + length);
        System.arraycopy(elementData, index, elementData, index + length, size - index);
        size += length;
        modCount++;
    }

    private void closeGap(int from, int to) {
        Object[] elements = elementData;
        int oldSize = size;
        if (to < oldSize)
            System.arraycopy(elements, to, elements, from, oldSize - to);
        size = oldSize - (to - from);
        for (int i = size; i < oldSize; i++) elements[i] = null;
        modCount++;
    }

    public E remove(int index) {
        if (index < 0 || index >= size)
            Objects.checkIndex(index, size);
        Object removed = elementData[index];
        closeGap(index, index + 1);
        return (E) removed;
    }

    public boolean remove(Object element) {
        int index = indexOf(element);
        if (index >= 0)
            closeGap(index, index + 1);
        return index >= 0;
    }

    protected void removeRange(int from, int to) {
        closeGap(Objects.checkFromToIndex(from, to, size), to);
    }

    public void clear() {
        closeGap(0, size);
    }

    public boolean removeIf(Predicate<? super E> filter) {
        // Every element is tested before any moves, since the filter may read the list or throw.
        int expected = modCount;
        boolean[] doomed = new boolean[size];
        for (int i = 0; i < doomed.length && modCount == expected; i++) doomed[i] = filter.test((E) elementData[i]);
        checkUnchanged(expected);
        int kept = 0;
        for (int i = 0; i < doomed.length; i++) {
            if (!doomed[i])
                elementData[kept++] = elementData[i];
        }
        if (kept < size)
            closeGap(kept, size);
        return kept < doomed.length;
    }

    public boolean contains(Object element) {
        return indexOf(element) >= 0;
    }

    public int indexOf(Object wanted) {
        Object[] elements = elementData;
        for (int i = 0, end = size; i < end; i++) {
            if (wanted == null ? elements[i] == null : wanted.equals(elements[i]))
                return i;
        }
        return -1;
    }

    public void forEach(Consumer<? super E> action) {
        int expected = modCount;
        for (int i = 0; i < size && modCount == expected; i++) action.accept((E) elementData[i]);
        checkUnchanged(expected);
    }

    public void sort(Comparator<? super E> order) {
        int expected = modCount;
        Arrays.sort((E[]) elementData, 0, size, order);
        checkUnchanged(expected);
        modCount++;
    }

    public Object[] toArray() {
        return copyWithLength(size);
    }

    public Object clone() {
        try {
            ArrayList<E> copy = (ArrayList<E>) super.clone();
            copy.trimToSize();
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new InternalError(e);
        }
    }

    public Iterator<E> iterator() {
        return new Itr();
    }

    /** Reads the array directly, because nearly every loop over a list comes through here. */
    private final class Itr extends Cursor {
        Itr() {
            super(0);
        }

        public boolean hasNext() {
            return cursor != size;
        }

        public E next() {
            int index = cursor;
            if (modCount != expectedModCount || index >= size)
                return super.next();
            cursor = index + 1;
            lastReturned = index;
            return (E) elementData[index];
        }
    }
}
