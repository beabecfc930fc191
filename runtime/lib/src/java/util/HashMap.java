package java.util;

import java.io.Serializable;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * A hash table with chained buckets. Programs print maps, so whatever decides the order of iteration matches the JDK:
 * how hashes are spread, when the table doubles, and which end of a chain each method adds to.
 */
public class HashMap<K, V> extends AbstractMap<K, V> implements Cloneable, Serializable {
    private static final int DEFAULT_CAPACITY = 16;
    private static final int MAX_CAPACITY = 1 << 30;
    private static final float DEFAULT_LOAD_FACTOR = 0.75f;
    /** The chain length at which a bucket gets a tree or, in a table too small for trees, the table doubles. */
    private static final int CROWDED = 8;
    private static final int MIN_CAPACITY_FOR_TREES = 64;

    transient Node<K, V>[] table;
    /** Parallel to the table, and null until some bucket is crowded. */
    private transient BucketTree<K, V>[] trees;
    transient int size;
    transient int modCount;
    /** The size beyond which the table doubles or, while there is no table, its first length (0 for the default). */
    int threshold;
    final float loadFactor;

    static class Node<K, V> extends BaseEntry<K, V> {
        final int hash;
        final K key;
        V value;
        Node<K, V> next;

        Node(int hash, K key, V value) {
            this.hash = hash;
            this.key = key;
            this.value = value;
        }

        public final K getKey() {
            return key;
        }

        public final V getValue() {
            return value;
        }

        public final V setValue(V replacement) {
            V previous = value;
            value = replacement;
            return previous;
        }
    }

    public HashMap() {
        loadFactor = DEFAULT_LOAD_FACTOR;
    }

    public HashMap(int capacity) {
        this(capacity, DEFAULT_LOAD_FACTOR);
    }

    public HashMap(int capacity, float loadFactor) {
        if (capacity < 0)
            throw new IllegalArgumentException("Illegal initial capacity: " + capacity);
        if (!(loadFactor > 0))
            throw new IllegalArgumentException("Illegal load factor: " + loadFactor);
        this.loadFactor = loadFactor;
        threshold = powerOfTwoFor(capacity);
    }

    public HashMap(Map<? extends K, ? extends V> other) {
        this();
        copyFrom(other, false);
    }

    public static <K, V> HashMap<K, V> newHashMap(int expectedSize) {
        return new HashMap<>((int) Math.ceil(expectedSize / (double) DEFAULT_LOAD_FACTOR));
    }

    private static int powerOfTwoFor(int capacity) {
        int length = 1;
        while (length < capacity && length < MAX_CAPACITY) length *= 2;
        return length;
    }

    static int hash(Object key) {
        int hash = key == null ? 0 : key.hashCode();
        return hash ^ hash >>> 16;
    }

    // LinkedHashMap overrides these to keep its own order.
    Node<K, V> newNode(int hash, K key, V value) {
        return new Node<>(hash, key, value);
    }

    void accessed(Node<K, V> node) {}

    void inserted() {}

    void removed(Node<K, V> node) {}

    void reset() {
        table = null;
        trees = null;
        size = 0;
        threshold = 0;
    }

    /** Returns the node after the given one in iteration order, or the first for null. */
    Node<K, V> successor(Node<K, V> node) {
        if (node != null && node.next != null)
            return node.next;
        Node<K, V>[] buckets = table;
        if (buckets == null)
            return null;
        for (int i = node == null ? 0 : (node.hash & buckets.length - 1) + 1; i < buckets.length; i++) {
            if (buckets[i] != null)
                return buckets[i];
        }
        return null;
    }

    final Node<K, V> find(int hash, Object key) {
        Node<K, V>[] buckets = table;
        if (buckets == null)
            return null;
        int index = hash & buckets.length - 1;
        if (trees != null && trees[index] != null)
            return trees[index].find(hash, key);
        Node<K, V> node = buckets[index];
        while (node != null && !(node.hash == hash && (node.key == key || key != null && key.equals(node.key))))
            node = node.next;
        return node;
    }

    /** Adds a key that is absent, at either end of its chain. */
    private void link(int hash, K key, V value, boolean atHead) {
        int index = hash & table.length - 1;
        Node<K, V> head = table[index];
        Node<K, V> node = newNode(hash, key, value);
        if (head == null) {
            table[index] = node;
        } else if (trees != null && trees[index] != null) {
            table[index] = trees[index].add(node);
        } else {
            int length = 1;
            Node<K, V> last = head;
            for (; last.next != null; last = last.next) length++;
            if (atHead) {
                node.next = head;
                table[index] = node;
                length++;
            } else {
                last.next = node;
            }
            if (length >= CROWDED)
                relieve(index);
        }
        size++;
        modCount++;
    }

    private void relieve(int index) {
        if (table.length < MIN_CAPACITY_FOR_TREES) {
            resize();
            return;
        }
        if (trees == null)
            trees = new BucketTree[table.length];
        trees[index] = new BucketTree<>(table[index]);
        table[index] = trees[index].head();
    }

    private void resize() {
        Node<K, V>[] old = table;
        if (old != null && old.length == MAX_CAPACITY) {
            threshold = Integer.MAX_VALUE;
            return;
        }
        int length = old != null ? 2 * old.length : threshold > 0 ? threshold : DEFAULT_CAPACITY;
        BucketTree<K, V>[] oldTrees = trees;
        Node<K, V>[] buckets = new Node[length];
        trees = oldTrees == null ? null : new BucketTree[length];
        table = buckets;
        threshold = old != null && old.length >= DEFAULT_CAPACITY && threshold > 0 && threshold < MAX_CAPACITY
                ? 2 * threshold
                : (int) (length * loadFactor);
        if (old == null)
            return;
        for (int i = 0; i < old.length; i++) {
            Node<K, V> head = old[i];
            if (head == null)
                continue;
            if (head.next == null)
                buckets[head.hash & length - 1] = head;
            else
                split(head, i, old.length);
        }
        for (int i = 0; oldTrees != null && i < old.length; i++) {
            if (oldTrees[i] != null)
                splitTree(oldTrees[i], i, i + old.length);
        }
    }

    /** Deals a chain, in order, between the two buckets that replace its own. */
    private void split(Node<K, V> node, int index, int highBit) {
        Node<K, V> low = null;
        Node<K, V> high = null;
        for (; node != null; node = node.next) {
            if ((node.hash & highBit) == 0) {
                low = low == null ? (table[index] = node) : (low.next = node);
            } else {
                high = high == null ? (table[index + highBit] = node) : (high.next = node);
            }
        }
        if (low != null)
            low.next = null;
        if (high != null)
            high.next = null;
    }

    private void splitTree(BucketTree<K, V> tree, int low, int high) {
        for (int index = low; index <= high; index += high - low) {
            int length = 0;
            for (Node<K, V> node = table[index]; node != null; node = node.next) length++;
            if (length < CROWDED - 1)
                continue;
            if (table[low] == null || table[high] == null)
                trees[index] = tree;
            else
                relieve(index);
        }
    }

    /** An iterator passes mayReorder as false, because it has yet to visit the rest of the chain. */
    final Node<K, V> unlink(Node<K, V> node, boolean mayReorder) {
        if (node == null)
            return null;
        int index = node.hash & table.length - 1;
        BucketTree<K, V> tree = trees == null ? null : trees[index];
        if (tree != null && (node == table[index] && node.next == null || mayReorder && tree.isSparse()))
            tree = trees[index] = null;
        if (tree != null) {
            table[index] = tree.remove(node, mayReorder);
        } else if (table[index] == node) {
            table[index] = node.next;
        } else {
            Node<K, V> previous = table[index];
            while (previous.next != node) previous = previous.next;
            previous.next = node.next;
        }
        size--;
        modCount++;
        removed(node);
        return node;
    }

    /** A map that is being constructed or cloned must not evict, since its subclass may not be ready to judge. */
    final V store(K key, V value, boolean overwrite, boolean mayEvict) {
        int hash = hash(key);
        Node<K, V> node = find(hash, key);
        if (node != null) {
            V previous = node.value;
            if (overwrite || previous == null)
                node.value = value;
            accessed(node);
            return previous;
        }
        if (table == null)
            resize();
        link(hash, key, value, false);
        if (size > threshold)
            resize();
        if (mayEvict)
            inserted();
        return null;
    }

    final void copyFrom(Map<? extends K, ? extends V> other, boolean mayEvict) {
        int count = other.size();
        if (count == 0)
            return;
        if (table == null)
            threshold = Math.max(threshold, powerOfTwoFor((int) (count / loadFactor + 1)));
        while (table != null && count > threshold) resize();
        for (Entry<? extends K, ? extends V> entry : other.entrySet())
            store(entry.getKey(), entry.getValue(), true, mayEvict);
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    public boolean containsKey(Object key) {
        return find(hash(key), key) != null;
    }

    public V get(Object key) {
        Node<K, V> node = find(hash(key), key);
        return node == null ? null : node.value;
    }

    public V getOrDefault(Object key, V fallback) {
        Node<K, V> node = find(hash(key), key);
        return node == null ? fallback : node.value;
    }

    public V put(K key, V value) {
        return store(key, value, true, true);
    }

    public V putIfAbsent(K key, V value) {
        return store(key, value, false, true);
    }

    public void putAll(Map<? extends K, ? extends V> other) {
        copyFrom(other, true);
    }

    public V remove(Object key) {
        Node<K, V> node = unlink(find(hash(key), key), true);
        return node == null ? null : node.value;
    }

    public boolean remove(Object key, Object value) {
        return unlink(findEntry(key, value), true) != null;
    }

    public boolean replace(K key, V expected, V value) {
        Node<K, V> node = findEntry(key, expected);
        if (node != null) {
            node.value = value;
            accessed(node);
        }
        return node != null;
    }

    private Node<K, V> findEntry(Object key, Object value) {
        Node<K, V> node = find(hash(key), key);
        return node != null && Objects.equals(value, node.value) ? node : null;
    }

    public void clear() {
        if (size > 0)
            Arrays.fill(table, null);
        trees = null;
        size = 0;
        modCount++;
    }

    /** The computing methods make room before they look, where put makes room after it adds. */
    private Node<K, V> findWithRoom(int hash, K key) {
        if (table == null || size > threshold)
            resize();
        return find(hash, key);
    }

    /** Applies a computed value, where null means no mapping, to the node that was found or the key that was not. */
    private V settle(Node<K, V> node, int hash, K key, V value, int expectedModCount) {
        if (modCount != expectedModCount)
            throw new ConcurrentModificationException();
        if (value == null) {
            unlink(node, true);
        } else if (node != null) {
            node.value = value;
            accessed(node);
        } else {
            link(hash, key, value, true);
            inserted();
        }
        return value;
    }

    public V computeIfAbsent(K key, Function<? super K, ? extends V> function) {
        int hash = hash(key);
        Node<K, V> node = findWithRoom(hash, key);
        if (node != null && node.value != null) {
            accessed(node);
            return node.value;
        }
        int expected = modCount;
        V value = function.apply(key);
        return settle(value == null ? null : node, hash, key, value, expected);
    }

    public V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends V> function) {
        Node<K, V> node = find(hash(key), key);
        int expected = modCount;
        return node == null || node.value == null
                ? null
                : settle(node, node.hash, key, function.apply(key, node.value), expected);
    }

    public V compute(K key, BiFunction<? super K, ? super V, ? extends V> function) {
        int hash = hash(key);
        Node<K, V> node = findWithRoom(hash, key);
        int expected = modCount;
        return settle(node, hash, key, function.apply(key, node == null ? null : node.value), expected);
    }

    public V merge(K key, V value, BiFunction<? super V, ? super V, ? extends V> function) {
        if (value == null || function == null)
            throw new NullPointerException();
        int hash = hash(key);
        Node<K, V> node = findWithRoom(hash, key);
        int expected = modCount;
        return settle(node, hash, key, node == null || node.value == null ? value : function.apply(node.value, value),
                expected);
    }

    public void forEach(BiConsumer<? super K, ? super V> action) {
        int expected = modCount;
        for (Node<K, V> node = successor(null); node != null; node = successor(node)) {
            action.accept(node.key, node.value);
            if (modCount != expected)
                throw new ConcurrentModificationException();
        }
    }

    public Object clone() {
        try {
            HashMap<K, V> copy = (HashMap<K, V>) super.clone();
            copy.reset();
            copy.copyFrom(this, false);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new InternalError(e);
        }
    }

    public Set<Entry<K, V>> entrySet() {
        return new EntrySet();
    }

    final Iterator<K> keyIterator() {
        return new NodeIterator<>(NodeIterator.KEYS);
    }

    final Iterator<V> valueIterator() {
        return new NodeIterator<>(NodeIterator.VALUES);
    }

    private final class EntrySet extends AbstractSet<Entry<K, V>> {
        public Iterator<Entry<K, V>> iterator() {
            return new NodeIterator<>(NodeIterator.ENTRIES);
        }

        public int size() {
            return size;
        }

        public void clear() {
            HashMap.this.clear();
        }

        public boolean contains(Object other) {
            return other instanceof Entry<?, ?> entry && findEntry(entry.getKey(), entry.getValue()) != null;
        }

        public boolean remove(Object other) {
            return other instanceof Entry<?, ?> entry && HashMap.this.remove(entry.getKey(), entry.getValue());
        }
    }

    private final class NodeIterator<T> implements Iterator<T> {
        static final int KEYS = 0;
        static final int VALUES = 1;
        static final int ENTRIES = 2;

        private final int part;
        private Node<K, V> next = size == 0 ? null : successor(null);
        private Node<K, V> current;
        private int expectedModCount = modCount;

        NodeIterator(int part) {
            this.part = part;
        }

        public boolean hasNext() {
            return next != null;
        }

        public T next() {
            Node<K, V> node = next;
            if (modCount != expectedModCount)
                throw new ConcurrentModificationException();
            if (node == null)
                throw new NoSuchElementException();
            current = node;
            next = successor(node);
            return (T) (part == KEYS ? node.key : part == VALUES ? node.value : node);
        }

        public void remove() {
            if (current == null)
                throw new IllegalStateException();
            if (modCount != expectedModCount)
                throw new ConcurrentModificationException();
            unlink(current, false);
            current = null;
            expectedModCount = modCount;
        }
    }
}
