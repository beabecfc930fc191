package java.util;

import java.io.Serializable;

/** A doubly linked list. */
public class LinkedList<E> extends AbstractList<E> implements Deque<E>, Cloneable, Serializable {
    transient int size;
    transient Node<E> first;
    transient Node<E> last;

    private static final class Node<E> {
        E item;
        Node<E> next;
        Node<E> prev;

        Node(Node<E> prev, E item, Node<E> next) {
            this.item = item;
            this.next = next;
            this.prev = prev;
        }
    }

    public LinkedList() {}

    public LinkedList(Collection<? extends E> elements) {
        addAll(elements);
    }

    /** A null successor means the end of the list. */
    private void linkBefore(Node<E> successor, E element) {
        Node<E> predecessor = successor == null ? last : successor.prev;
        Node<E> node = new Node<>(predecessor, element, successor);
        if (predecessor == null)
            first = node;
        else
            predecessor.next = node;
        if (successor == null)
            last = node;
        else
            successor.prev = node;
        size++;
        modCount++;
    }

    private E unlink(Node<E> node) {
        Node<E> predecessor = node.prev;
        Node<E> successor = node.next;
        if (predecessor == null)
            first = successor;
        else
            predecessor.next = successor;
        if (successor == null)
            last = predecessor;
        else
            successor.prev = predecessor;
        // A dead node in the old generation would otherwise keep its young neighbours alive.
        E element = node.item;
        node.item = null;
        node.next = null;
        node.prev = null;
        size--;
        modCount++;
        return element;
    }

    private Node<E> node(int index) {
        if (index < 0 || index >= size)
            throw outOfBounds(index);
        Node<E> node;
        if (index < size / 2) {
            for (node = first; index > 0; index--) node = node.next;
        } else {
            for (node = last, index = size - 1 - index; index > 0; index--) node = node.prev;
        }
        return node;
    }

    private static <E> Node<E> existing(Node<E> node) {
        if (node == null)
            throw new NoSuchElementException();
        return node;
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    public E get(int index) {
        return node(index).item;
    }

    public E set(int index, E element) {
        Node<E> node = node(index);
        E previous = node.item;
        node.item = element;
        return previous;
    }

    public boolean add(E element) {
        linkBefore(null, element);
        return true;
    }

    public void add(int index, E element) {
        linkBefore(index == size ? null : node(index), element);
    }

    public boolean addAll(Collection<? extends E> elements) {
        return addAll(size, elements);
    }

    public boolean offer(E element) {
        return add(element);
    }

    public void addFirst(E element) {
        linkBefore(first, element);
    }

    public void addLast(E element) {
        linkBefore(null, element);
    }

    public E remove(int index) {
        return unlink(node(index));
    }

    public E getFirst() {
        return existing(first).item;
    }

    public E getLast() {
        return existing(last).item;
    }

    public E removeFirst() {
        return unlink(existing(first));
    }

    public E removeLast() {
        return unlink(existing(last));
    }

    public E peekFirst() {
        return first == null ? null : first.item;
    }

    public E peekLast() {
        return last == null ? null : last.item;
    }

    public E pollFirst() {
        return first == null ? null : unlink(first);
    }

    public E pollLast() {
        return last == null ? null : unlink(last);
    }

    public void clear() {
        first = null;
        last = null;
        size = 0;
        modCount++;
    }

    public Object clone() {
        try {
            LinkedList<E> copy = (LinkedList<E>) super.clone();
            copy.clear();
            copy.addAll(this);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new InternalError(e);
        }
    }

    public ListIterator<E> listIterator(int index) {
        return new ListItr(index);
    }

    public Iterator<E> descendingIterator() {
        ListIterator<E> it = new ListItr(size);
        return new Iterator<E>() {
            public boolean hasNext() {
                return it.hasPrevious();
            }
            public E next() {
                return it.previous();
            }
            public void remove() {
                it.remove();
            }
        };
    }

    private final class ListItr implements ListIterator<E> {
        private Node<E> next;
        private Node<E> lastReturned;
        private int nextIndex;
        private int expectedModCount = modCount;

        ListItr(int index) {
            next = index == size ? null : node(index);
            nextIndex = index;
        }

        public boolean hasNext() {
            return nextIndex < size;
        }

        public boolean hasPrevious() {
            return nextIndex > 0;
        }

        public int nextIndex() {
            return nextIndex;
        }

        public int previousIndex() {
            return nextIndex - 1;
        }

        public E next() {
            Node<E> node = next;
            if (modCount != expectedModCount)
                throw new ConcurrentModificationException();
            if (node == null)
                throw new NoSuchElementException();
            lastReturned = node;
            next = node.next;
            nextIndex++;
            return node.item;
        }

        public E previous() {
            checkUnchanged(expectedModCount);
            lastReturned = next = existing(next == null ? last : next.prev);
            nextIndex--;
            return next.item;
        }

        private Node<E> current() {
            checkUnchanged(expectedModCount);
            if (lastReturned == null)
                throw new IllegalStateException();
            return lastReturned;
        }

        public void set(E element) {
            current().item = element;
        }

        public void remove() {
            if (current() == next)
                next = next.next;
            else
                nextIndex--;
            unlink(lastReturned);
            lastReturned = null;
            expectedModCount = modCount;
        }

        public void add(E element) {
            checkUnchanged(expectedModCount);
            linkBefore(next, element);
            nextIndex++;
            lastReturned = null;
            expectedModCount = modCount;
        }
    }
}
