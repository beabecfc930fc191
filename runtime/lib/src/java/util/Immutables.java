package java.util;

import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/** Read-only views, and the collections that List.of, Set.of and Map.of build from them. */
final class Immutables {
    private Immutables() {}

    /** Takes over the array. */
    static <E> List<E> list(Object... elements) {
        for (Object element : elements) Objects.requireNonNull(element);
        return new ListView<E>(Arrays.asList((E[]) elements)) {
            public boolean contains(Object element) {
                return indexOf(element) >= 0;
            }
            public int indexOf(Object element) {
                return super.indexOf(Objects.requireNonNull(element));
            }
            public int lastIndexOf(Object element) {
                return super.lastIndexOf(Objects.requireNonNull(element));
            }
        };
    }

    static <E> Set<E> set(Object... elements) {
        Set<E> set = new LinkedHashSet<>();
        for (Object element : elements) {
            if (!set.add((E) Objects.requireNonNull(element)))
                throw new IllegalArgumentException("duplicate element: " + element);
        }
        return new SetView<E>(set) {
            public boolean contains(Object element) {
                return super.contains(Objects.requireNonNull(element));
            }
        };
    }

    static <K, V> Map<K, V> map(Object... pairs) {
        Map<K, V> map = new LinkedHashMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            if (map.put((K) Objects.requireNonNull(pairs[i]), (V) Objects.requireNonNull(pairs[i + 1])) != null)
                throw new IllegalArgumentException("duplicate key: " + pairs[i]);
        }
        return new MapView<K, V>(map) {
            public boolean containsKey(Object key) {
                return super.containsKey(Objects.requireNonNull(key));
            }
            public boolean containsValue(Object value) {
                return super.containsValue(Objects.requireNonNull(value));
            }
            public V get(Object key) {
                return super.get(Objects.requireNonNull(key));
            }
        };
    }

    private static UnsupportedOperationException refusal() {
        return new UnsupportedOperationException();
    }

    /** What nCopies and the empty and singleton collections are. Unlike the views, they refuse only real changes. */
    static final class Copies<E> extends AbstractList<E> implements RandomAccess {
        static final Copies EMPTY_LIST = new Copies<>(0, null);
        static final Set EMPTY_SET = EMPTY_LIST.asSet();
        static final Map EMPTY_MAP = asMap(EMPTY_SET);

        private final int count;
        private final E element;

        Copies(int count, E element) {
            this.count = count;
            this.element = element;
        }

        public int size() {
            return count;
        }

        public E get(int index) {
            if (index < 0 || index >= count)
                throw outOfBounds(index);
            return element;
        }

        public void sort(Comparator<? super E> order) {
            if (count > 1)
                throw refusal();
        }

        /** There is at most one copy. */
        Set<E> asSet() {
            return new AbstractSet<E>() {
                public int size() {
                    return count;
                }
                public Iterator<E> iterator() {
                    return Copies.this.iterator();
                }
            };
        }

        static <K, V> Map<K, V> asMap(Set<Map.Entry<K, V>> entries) {
            return new AbstractMap<K, V>() {
                public Set<Entry<K, V>> entrySet() {
                    return entries;
                }
            };
        }
    }

    static class CollectionView<E> extends AbstractCollection<E> {
        final Collection<? extends E> base;

        CollectionView(Collection<? extends E> base) {
            this.base = Objects.requireNonNull(base);
        }

        /** Lets a subclass guard the elements too. */
        E expose(E element) {
            return element;
        }

        public int size() {
            return base.size();
        }

        public boolean contains(Object element) {
            return base.contains(element);
        }

        public Iterator<E> iterator() {
            Iterator<? extends E> it = base.iterator();
            return new Iterator<E>() {
                public boolean hasNext() {
                    return it.hasNext();
                }
                public E next() {
                    return expose(it.next());
                }
                public void remove() {
                    throw refusal();
                }
            };
        }

        public boolean addAll(Collection<? extends E> elements) {
            throw refusal();
        }

        public boolean remove(Object element) {
            throw refusal();
        }

        public boolean removeIf(Predicate<? super E> filter) {
            throw refusal();
        }
    }

    static class SetView<E> extends CollectionView<E> implements Set<E> {
        SetView(Set<? extends E> base) {
            super(base);
        }

        public boolean equals(Object other) {
            return base.equals(other);
        }

        public int hashCode() {
            return base.hashCode();
        }
    }

    static class ListView<E> extends AbstractList<E> {
        private final List<? extends E> base;

        ListView(List<? extends E> base) {
            this.base = Objects.requireNonNull(base);
        }

        public int size() {
            return base.size();
        }

        public E get(int index) {
            return base.get(index);
        }

        public Object[] toArray() {
            return base.toArray();
        }

        public Iterator<E> iterator() {
            return new CollectionView<E>(base).iterator();
        }

        public boolean addAll(Collection<? extends E> elements) {
            throw refusal();
        }

        public boolean remove(Object element) {
            throw refusal();
        }

        public boolean removeIf(Predicate<? super E> filter) {
            throw refusal();
        }

        public void clear() {
            throw refusal();
        }

        public void sort(Comparator<? super E> order) {
            throw refusal();
        }
    }

    static class MapView<K, V> extends AbstractMap<K, V> {
        private final Map<K, V> base;

        MapView(Map<? extends K, ? extends V> base) {
            this.base = (Map<K, V>) Objects.requireNonNull(base);
        }

        public int size() {
            return base.size();
        }

        public boolean containsKey(Object key) {
            return base.containsKey(key);
        }

        public V get(Object key) {
            return base.get(key);
        }

        public V remove(Object key) {
            throw refusal();
        }

        public V computeIfAbsent(K key, Function<? super K, ? extends V> function) {
            throw refusal();
        }

        public V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends V> function) {
            throw refusal();
        }

        public void putAll(Map<? extends K, ? extends V> other) {
            throw refusal();
        }

        public V putIfAbsent(K key, V value) {
            throw refusal();
        }

        public Set<Entry<K, V>> entrySet() {
            return new SetView<Entry<K, V>>(base.entrySet()) {
                Entry<K, V> expose(Entry<K, V> entry) {
                    return new SimpleImmutableEntry<>(entry);
                }
            };
        }
    }
}
