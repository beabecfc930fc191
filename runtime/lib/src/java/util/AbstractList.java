package java.util;

/** A list in terms of its indexed methods. */
public abstract class AbstractList<E> extends AbstractCollection<E> implements List<E> {
    /** Counts changes of size, so that iterators and views can tell that they are stale. */
    protected transient int modCount;

    protected AbstractList() {}

    public E set(int index, E element) {
        throw new UnsupportedOperationException();
    }

    public void add(int index, E element) {
        throw new UnsupportedOperationException();
    }

    public E remove(int index) {
        throw new UnsupportedOperationException();
    }

    public boolean add(E element) {
        add(size(), element);
        return true;
    }

    public boolean addAll(int index, Collection<? extends E> elements) {
        ListIterator<E> it = listIterator(index);
        Object[] added = elements.toArray();
        for (Object element : added) it.add((E) element);
        return added.length > 0;
    }

    public void clear() {
        removeRange(0, size());
    }

    protected void removeRange(int from, int to) {
        ListIterator<E> it = listIterator(from);
        for (int i = from; i < to; i++) {
            it.next();
            it.remove();
        }
    }

    public int indexOf(Object wanted) {
        int index = 0;
        for (E element : this) {
            if (Objects.equals(wanted, element))
                return index;
            index++;
        }
        return -1;
    }

    public int lastIndexOf(Object wanted) {
        for (ListIterator<E> it = listIterator(size()); it.hasPrevious();) {
            if (Objects.equals(wanted, it.previous()))
                return it.nextIndex();
        }
        return -1;
    }

    public Iterator<E> iterator() {
        return listIterator(0);
    }

    public ListIterator<E> listIterator() {
        return listIterator(0);
    }

    public ListIterator<E> listIterator(int index) {
        checkPosition(index);
        return new Cursor(index);
    }

    public List<E> subList(int from, int to) {
        if (from < 0)
            throw new IndexOutOfBoundsException("fromIndex = " + from);
        if (to > size())
            throw new IndexOutOfBoundsException("toIndex = " + to);
        if (from > to)
            throw new IllegalArgumentException("fromIndex(" + from + ") > toIndex(" + to + ")");
        return new SubList<>(this, from, to - from);
    }

    public boolean equals(Object other) {
        if (other == this)
            return true;
        if (!(other instanceof List<?> that) || size() != that.size())
            return false;
        Iterator<?> theirs = that.iterator();
        for (E element : this) {
            if (!Objects.equals(element, theirs.next()))
                return false;
        }
        return true;
    }

    public int hashCode() {
        int hash = 1;
        for (E element : this) hash = 31 * hash + Objects.hashCode(element);
        return hash;
    }

    /** Checks a place between elements, of which there is one more than there are elements. */
    final void checkPosition(int index) {
        if (index < 0 || index > size())
            throw outOfBounds(index);
    }

    final IndexOutOfBoundsException outOfBounds(int index) {
        return new IndexOutOfBoundsException("Index: " + index + ", Size: " + size());
    }

    void checkUnchanged(int expectedModCount) {
        if (modCount != expectedModCount)
            throw new ConcurrentModificationException();
    }

    class Cursor implements ListIterator<E> {
        int cursor;
        int lastReturned = -1;
        int expectedModCount = modCount;

        Cursor(int index) {
            cursor = index;
        }

        public boolean hasNext() {
            return cursor != size();
        }

        public boolean hasPrevious() {
            return cursor != 0;
        }

        public int nextIndex() {
            return cursor;
        }

        public int previousIndex() {
            return cursor - 1;
        }

        public E next() {
            checkUnchanged(expectedModCount);
            if (cursor >= size())
                throw new NoSuchElementException();
            return get(lastReturned = cursor++);
        }

        public E previous() {
            checkUnchanged(expectedModCount);
            if (cursor == 0)
                throw new NoSuchElementException();
            return get(lastReturned = --cursor);
        }

        public void set(E element) {
            checkCurrent();
            AbstractList.this.set(lastReturned, element);
        }

        public void remove() {
            checkCurrent();
            AbstractList.this.remove(lastReturned);
            resumeAt(lastReturned);
        }

        public void add(E element) {
            checkUnchanged(expectedModCount);
            AbstractList.this.add(cursor, element);
            resumeAt(cursor + 1);
        }

        private void checkCurrent() {
            if (lastReturned < 0)
                throw new IllegalStateException();
            checkUnchanged(expectedModCount);
        }

        private void resumeAt(int index) {
            cursor = index;
            lastReturned = -1;
            expectedModCount = modCount;
        }
    }

    /** A view whose own modCount mirrors its parent's for as long as the view is valid. */
    private static final class SubList<E> extends AbstractList<E> {
        private final AbstractList<E> parent;
        private final int offset;
        private int size;

        SubList(AbstractList<E> parent, int offset, int size) {
            this.parent = parent;
            this.offset = offset;
            this.size = size;
            modCount = parent.modCount;
        }

        void checkUnchanged(int expectedModCount) {
            super.checkUnchanged(expectedModCount);
            parent.checkUnchanged(modCount);
        }

        public int size() {
            parent.checkUnchanged(modCount);
            return size;
        }

        public E get(int index) {
            return parent.get(offset + Objects.checkIndex(index, size()));
        }

        public E set(int index, E element) {
            return parent.set(offset + Objects.checkIndex(index, size()), element);
        }

        public void add(int index, E element) {
            checkPosition(index);
            parent.add(offset + index, element);
            resized(1);
        }

        public E remove(int index) {
            E removed = parent.remove(offset + Objects.checkIndex(index, size()));
            resized(-1);
            return removed;
        }

        public boolean addAll(Collection<? extends E> elements) {
            return addAll(size(), elements);
        }

        protected void removeRange(int from, int to) {
            parent.removeRange(offset + from, offset + to);
            resized(from - to);
        }

        private void resized(int change) {
            size += change;
            modCount = parent.modCount;
        }
    }
}
