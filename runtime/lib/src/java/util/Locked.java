package java.util;

import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** The wrappers that Collections.synchronizedList and its like return. Callers lock the wrapper to iterate. */
final class Locked {
    private Locked() {}

    static class LockedCollection<E, C extends Collection<E>> implements Collection<E> {
        final C base;
        final Object lock;

        /** A view shares the lock of its owner; with no owner, the wrapper is its own lock. */
        LockedCollection(C base, Object owner) {
            this.base = Objects.requireNonNull(base);
            lock = owner == null ? this : owner;
        }

        public Iterator<E> iterator() {
            return base.iterator();
        }

        public int size() {
            synchronized (lock) {
                return base.size();
            }
        }

        public boolean isEmpty() {
            synchronized (lock) {
                return base.isEmpty();
            }
        }

        public boolean contains(Object element) {
            synchronized (lock) {
                return base.contains(element);
            }
        }

        public boolean containsAll(Collection<?> elements) {
            synchronized (lock) {
                return base.containsAll(elements);
            }
        }

        public Object[] toArray() {
            synchronized (lock) {
                return base.toArray();
            }
        }

        public <T> T[] toArray(T[] array) {
            synchronized (lock) {
                return base.toArray(array);
            }
        }

        public boolean add(E element) {
            synchronized (lock) {
                return base.add(element);
            }
        }

        public boolean addAll(Collection<? extends E> elements) {
            synchronized (lock) {
                return base.addAll(elements);
            }
        }

        public boolean remove(Object element) {
            synchronized (lock) {
                return base.remove(element);
            }
        }

        public boolean removeAll(Collection<?> elements) {
            synchronized (lock) {
                return base.removeAll(elements);
            }
        }

        public boolean retainAll(Collection<?> elements) {
            synchronized (lock) {
                return base.retainAll(elements);
            }
        }

        public boolean removeIf(Predicate<? super E> filter) {
            synchronized (lock) {
                return base.removeIf(filter);
            }
        }

        public void clear() {
            synchronized (lock) {
                base.clear();
            }
        }

        public void forEach(Consumer<? super E> action) {
            synchronized (lock) {
                base.forEach(action);
            }
        }

        public String toString() {
            synchronized (lock) {
                return base.toString();
            }
        }
    }

    /** Lists and sets, unlike other collections, are equal by content. */
    static class LockedValue<E, C extends Collection<E>> extends LockedCollection<E, C> {
        LockedValue(C base, Object owner) {
            super(base, owner);
        }

        public boolean equals(Object other) {
            synchronized (lock) {
                return base.equals(other);
            }
        }

        public int hashCode() {
            synchronized (lock) {
                return base.hashCode();
            }
        }
    }

    static final class LockedSet<E> extends LockedValue<E, Set<E>> implements Set<E> {
        LockedSet(Set<E> base, Object owner) {
            super(base, owner);
        }
    }

    static final class LockedList<E> extends LockedValue<E, List<E>> implements List<E> {
        LockedList(List<E> base, Object owner) {
            super(base, owner);
        }

        public ListIterator<E> listIterator() {
            return base.listIterator();
        }

        public ListIterator<E> listIterator(int index) {
            return base.listIterator(index);
        }

        public List<E> subList(int from, int to) {
            synchronized (lock) {
                return new LockedList<>(base.subList(from, to), lock);
            }
        }

        public E get(int index) {
            synchronized (lock) {
                return base.get(index);
            }
        }

        public E set(int index, E element) {
            synchronized (lock) {
                return base.set(index, element);
            }
        }

        public void add(int index, E element) {
            synchronized (lock) {
                base.add(index, element);
            }
        }

        public boolean addAll(int index, Collection<? extends E> elements) {
            synchronized (lock) {
                return base.addAll(index, elements);
            }
        }

        public E remove(int index) {
            synchronized (lock) {
                return base.remove(index);
            }
        }

        public int indexOf(Object element) {
            synchronized (lock) {
                return base.indexOf(element);
            }
        }

        public int lastIndexOf(Object element) {
            synchronized (lock) {
                return base.lastIndexOf(element);
            }
        }

        public void sort(Comparator<? super E> order) {
            synchronized (lock) {
                base.sort(order);
            }
        }

        public void replaceAll(UnaryOperator<E> operator) {
            synchronized (lock) {
                base.replaceAll(operator);
            }
        }
    }

    static final class LockedMap<K, V> implements Map<K, V> {
        private final Map<K, V> base;

        LockedMap(Map<K, V> base) {
            this.base = Objects.requireNonNull(base);
        }

        public synchronized Set<K> keySet() {
            return new LockedSet<>(base.keySet(), this);
        }

        public synchronized Collection<V> values() {
            return new LockedCollection<>(base.values(), this);
        }

        public synchronized Set<Entry<K, V>> entrySet() {
            return new LockedSet<>(base.entrySet(), this);
        }

        public synchronized int size() {
            return base.size();
        }

        public synchronized boolean isEmpty() {
            return base.isEmpty();
        }

        public synchronized boolean containsKey(Object key) {
            return base.containsKey(key);
        }

        public synchronized boolean containsValue(Object value) {
            return base.containsValue(value);
        }

        public synchronized V get(Object key) {
            return base.get(key);
        }

        public synchronized V getOrDefault(Object key, V fallback) {
            return base.getOrDefault(key, fallback);
        }

        public synchronized V put(K key, V value) {
            return base.put(key, value);
        }

        public synchronized V putIfAbsent(K key, V value) {
            return base.putIfAbsent(key, value);
        }

        public synchronized void putAll(Map<? extends K, ? extends V> other) {
            base.putAll(other);
        }

        public synchronized V remove(Object key) {
            return base.remove(key);
        }

        public synchronized boolean remove(Object key, Object value) {
            return base.remove(key, value);
        }

        public synchronized V replace(K key, V value) {
            return base.replace(key, value);
        }

        public synchronized boolean replace(K key, V expected, V value) {
            return base.replace(key, expected, value);
        }

        public synchronized void replaceAll(BiFunction<? super K, ? super V, ? extends V> function) {
            base.replaceAll(function);
        }

        public synchronized V computeIfAbsent(K key, Function<? super K, ? extends V> function) {
            return base.computeIfAbsent(key, function);
        }

        public synchronized V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends V> function) {
            return base.computeIfPresent(key, function);
        }

        public synchronized V compute(K key, BiFunction<? super K, ? super V, ? extends V> function) {
            return base.compute(key, function);
        }

        public synchronized V merge(K key, V value, BiFunction<? super V, ? super V, ? extends V> function) {
            return base.merge(key, value, function);
        }

        public synchronized void forEach(BiConsumer<? super K, ? super V> action) {
            base.forEach(action);
        }

        public synchronized void clear() {
            base.clear();
        }

        public synchronized String toString() {
            return base.toString();
        }

        public synchronized boolean equals(Object other) {
            return base.equals(other);
        }

        public synchronized int hashCode() {
            return base.hashCode();
        }
    }
}
