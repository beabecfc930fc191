package java.util;

import java.io.Serializable;

/** A map in terms of its entry set. */
public abstract class AbstractMap<K, V> implements Map<K, V> {
    transient Set<K> keySet;
    transient Collection<V> values;

    protected AbstractMap() {}

    public int size() {
        return entrySet().size();
    }

    public boolean isEmpty() {
        return size() == 0;
    }

    private Entry<K, V> search(Object key) {
        for (Entry<K, V> entry : entrySet()) {
            if (Objects.equals(key, entry.getKey()))
                return entry;
        }
        return null;
    }

    public boolean containsKey(Object key) {
        return search(key) != null;
    }

    public boolean containsValue(Object value) {
        return values().contains(value);
    }

    public V get(Object key) {
        Entry<K, V> entry = search(key);
        return entry == null ? null : entry.getValue();
    }

    public V put(K key, V value) {
        throw new UnsupportedOperationException();
    }

    public V remove(Object key) {
        V value = get(key);
        AbstractCollection.removeFirstMatch(keyIterator(), key);
        return value;
    }

    public void putAll(Map<? extends K, ? extends V> other) {
        for (Entry<? extends K, ? extends V> entry : other.entrySet()) put(entry.getKey(), entry.getValue());
    }

    public void clear() {
        entrySet().clear();
    }

    Iterator<K> keyIterator() {
        return new Projection<>(true);
    }

    Iterator<V> valueIterator() {
        return new Projection<>(false);
    }

    public Set<K> keySet() {
        if (keySet == null)
            keySet = new KeySet();
        return keySet;
    }

    public Collection<V> values() {
        if (values == null)
            values = new Values();
        return values;
    }

    public boolean equals(Object other) {
        if (other == this)
            return true;
        if (!(other instanceof Map<?, ?> that) || size() != that.size())
            return false;
        for (Entry<K, V> entry : entrySet()) {
            Object theirs = that.get(entry.getKey());
            if (!Objects.equals(entry.getValue(), theirs) || theirs == null && !that.containsKey(entry.getKey()))
                return false;
        }
        return true;
    }

    public int hashCode() {
        int hash = 0;
        for (Entry<K, V> entry : entrySet()) hash += entry.hashCode();
        return hash;
    }

    public String toString() {
        StringBuilder text = new StringBuilder("{");
        String separator = "";
        for (Entry<K, V> entry : entrySet()) {
            text.append(separator).append(entry.getKey() == this ? "(this Map)" : entry.getKey());
            text.append('=').append(entry.getValue() == this ? "(this Map)" : entry.getValue());
            separator = ", ";
        }
        return text.append('}').toString();
    }

    protected Object clone() throws CloneNotSupportedException {
        AbstractMap<?, ?> copy = (AbstractMap<?, ?>) super.clone();
        copy.keySet = null;
        copy.values = null;
        return copy;
    }

    private final class Projection<T> implements Iterator<T> {
        private final Iterator<Entry<K, V>> entries = entrySet().iterator();
        private final boolean keys;

        Projection(boolean keys) {
            this.keys = keys;
        }

        public boolean hasNext() {
            return entries.hasNext();
        }

        public T next() {
            return (T) (keys ? entries.next().getKey() : entries.next().getValue());
        }

        public void remove() {
            entries.remove();
        }
    }

    private final class KeySet extends AbstractSet<K> {
        public Iterator<K> iterator() {
            return keyIterator();
        }

        public int size() {
            return AbstractMap.this.size();
        }

        public void clear() {
            AbstractMap.this.clear();
        }

        public boolean contains(Object key) {
            return containsKey(key);
        }

        public boolean remove(Object key) {
            int before = size();
            AbstractMap.this.remove(key);
            return size() != before;
        }
    }

    private final class Values extends AbstractCollection<V> {
        public Iterator<V> iterator() {
            return valueIterator();
        }

        public int size() {
            return AbstractMap.this.size();
        }

        public void clear() {
            AbstractMap.this.clear();
        }
    }

    /** The Object methods that every entry shares. It has no fields, so it does not shift those of a node. */
    abstract static class BaseEntry<K, V> implements Entry<K, V> {
        public boolean equals(Object other) {
            return other instanceof Entry<?, ?> that && Objects.equals(getKey(), that.getKey())
                    && Objects.equals(getValue(), that.getValue());
        }

        public int hashCode() {
            return Objects.hashCode(getKey()) ^ Objects.hashCode(getValue());
        }

        public String toString() {
            return getKey() + "=" + getValue();
        }
    }

    public static class SimpleEntry<K, V> extends BaseEntry<K, V> implements Serializable {
        private final K key;
        private V value;

        public SimpleEntry(K key, V value) {
            this.key = key;
            this.value = value;
        }

        public SimpleEntry(Entry<? extends K, ? extends V> entry) {
            this(entry.getKey(), entry.getValue());
        }

        public K getKey() {
            return key;
        }

        public V getValue() {
            return value;
        }

        public V setValue(V replacement) {
            V previous = value;
            value = replacement;
            return previous;
        }
    }

    public static class SimpleImmutableEntry<K, V> extends BaseEntry<K, V> implements Serializable {
        private final K key;
        private final V value;

        public SimpleImmutableEntry(K key, V value) {
            this.key = key;
            this.value = value;
        }

        public SimpleImmutableEntry(Entry<? extends K, ? extends V> entry) {
            this(entry.getKey(), entry.getValue());
        }

        public K getKey() {
            return key;
        }

        public V getValue() {
            return value;
        }

        public V setValue(V replacement) {
            throw new UnsupportedOperationException();
        }
    }
}
