package java.util;

/** A HashMap that iterates in the order of insertion or of access. */
public class LinkedHashMap<K, V> extends HashMap<K, V> {
    transient Entry<K, V> head;
    transient Entry<K, V> tail;
    final boolean accessOrder;

    static class Entry<K, V> extends HashMap.Node<K, V> {
        Entry<K, V> before;
        Entry<K, V> after;

        Entry(int hash, K key, V value) {
            super(hash, key, value);
        }
    }

    public LinkedHashMap() {
        accessOrder = false;
    }

    public LinkedHashMap(int capacity) {
        super(capacity);
        accessOrder = false;
    }

    public LinkedHashMap(int capacity, float loadFactor) {
        this(capacity, loadFactor, false);
    }

    public LinkedHashMap(int capacity, float loadFactor, boolean accessOrder) {
        super(capacity, loadFactor);
        this.accessOrder = accessOrder;
    }

    public LinkedHashMap(Map<? extends K, ? extends V> other) {
        this();
        copyFrom(other, false);
    }

    protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
        return false;
    }

    private Entry<K, V> append(Entry<K, V> entry) {
        entry.before = tail;
        if (tail == null)
            head = entry;
        else
            tail.after = entry;
        tail = entry;
        return entry;
    }

    Node<K, V> newNode(int hash, K key, V value) {
        return append(new Entry<>(hash, key, value));
    }

    void accessed(Node<K, V> node) {
        if (accessOrder && node != tail) {
            removed(node);
            append((Entry<K, V>) node);
            modCount++;
        }
    }

    void inserted() {
        Entry<K, V> eldest = head;
        if (removeEldestEntry(eldest))
            unlink(find(eldest.hash, eldest.key), true);
    }

    void removed(Node<K, V> node) {
        Entry<K, V> entry = (Entry<K, V>) node;
        if (entry.before == null)
            head = entry.after;
        else
            entry.before.after = entry.after;
        if (entry.after == null)
            tail = entry.before;
        else
            entry.after.before = entry.before;
        entry.before = null;
        entry.after = null;
    }

    void reset() {
        super.reset();
        head = null;
        tail = null;
    }

    Node<K, V> successor(Node<K, V> node) {
        return node == null ? head : ((Entry<K, V>) node).after;
    }

    public V get(Object key) {
        return getOrDefault(key, null);
    }

    public V getOrDefault(Object key, V fallback) {
        Node<K, V> node = find(hash(key), key);
        if (node == null)
            return fallback;
        accessed(node);
        return node.value;
    }

    public void clear() {
        super.clear();
        head = null;
        tail = null;
    }

    private static <K, V> Map.Entry<K, V> snapshot(Node<K, V> node) {
        return node == null ? null : new SimpleImmutableEntry<>(node);
    }

    public Map.Entry<K, V> firstEntry() {
        return snapshot(head);
    }

    public Map.Entry<K, V> lastEntry() {
        return snapshot(tail);
    }

    public Map.Entry<K, V> pollFirstEntry() {
        return snapshot(unlink(head, true));
    }

    public Map.Entry<K, V> pollLastEntry() {
        return snapshot(unlink(tail, true));
    }
}
