package java.util;

/** Algorithms and wrappers for collections. */
public final class Collections {
    private Collections() {}

    /** Stores the elements over those of the list, in one pass whatever kind of list it is. */
    static <T> void overwrite(List<T> list, Object[] elements) {
        ListIterator<T> it = list.listIterator();
        for (Object element : elements) {
            it.next();
            it.set((T) element);
        }
    }

    /** A list too short to have another order is left alone, so it need not be modifiable. */
    private static void rearrange(List<?> list, Object[] elements) {
        if (elements.length > 1)
            overwrite(list, elements);
    }

    public static <T extends Comparable<? super T>> void sort(List<T> list) {
        list.sort(null);
    }

    public static <T> void sort(List<T> list, Comparator<? super T> order) {
        list.sort(order);
    }

    public static <T> int binarySearch(List<? extends Comparable<? super T>> list, T key) {
        return binarySearch((List<T>) list, key, null);
    }

    public static <T> int binarySearch(List<? extends T> list, T key, Comparator<? super T> order) {
        int from = 0;
        for (int to = list.size(); from < to;) {
            int middle = (from + to - 1) >>> 1;
            int side = Sorts.compare(list.get(middle), key, order);
            if (side == 0)
                return middle;
            if (side < 0)
                from = middle + 1;
            else
                to = middle;
        }
        return -from - 1;
    }

    private static void swap(Object[] array, int i, int j) {
        Object kept = array[i];
        array[i] = array[j];
        array[j] = kept;
    }

    public static <T> void swap(List<T> list, int i, int j) {
        list.set(i, list.set(j, list.get(i)));
    }

    public static void reverse(List<?> list) {
        Object[] elements = list.toArray();
        for (int i = 0, j = elements.length - 1; i < j; i++, j--) swap(elements, i, j);
        rearrange(list, elements);
    }

    public static void shuffle(List<?> list) {
        shuffle(list, new Random());
    }

    public static void shuffle(List<?> list, Random random) {
        Object[] elements = list.toArray();
        for (int last = elements.length - 1; last > 0; last--) swap(elements, last, random.nextInt(last + 1));
        rearrange(list, elements);
    }

    public static void rotate(List<?> list, int distance) {
        Object[] elements = list.toArray();
        Object[] rotated = new Object[elements.length];
        for (int i = 0; i < elements.length; i++)
            rotated[Math.floorMod((long) i + distance, elements.length)] = elements[i];
        rearrange(list, rotated);
    }

    public static <T> void fill(List<? super T> list, T value) {
        list.replaceAll(element -> value);
    }

    public static <T> boolean replaceAll(List<T> list, T old, T replacement) {
        if (!list.contains(old))
            return false;
        list.replaceAll(element -> Objects.equals(old, element) ? replacement : element);
        return true;
    }

    public static <T> void copy(List<? super T> target, List<? extends T> source) {
        if (source.size() > target.size())
            throw new IndexOutOfBoundsException("Source does not fit in dest");
        overwrite(target, source.toArray());
    }

    public static <T> T min(Collection<? extends T> elements) {
        return extreme(elements, null, -1);
    }

    public static <T> T min(Collection<? extends T> elements, Comparator<? super T> order) {
        return extreme(elements, order, -1);
    }

    public static <T> T max(Collection<? extends T> elements) {
        return extreme(elements, null, 1);
    }

    public static <T> T max(Collection<? extends T> elements, Comparator<? super T> order) {
        return extreme(elements, order, 1);
    }

    private static <T> T extreme(Collection<? extends T> elements, Comparator<? super T> order, long sign) {
        Iterator<? extends T> it = elements.iterator();
        T best = it.next();
        while (it.hasNext()) {
            T candidate = it.next();
            if (sign * Sorts.compare(candidate, best, order) > 0)
                best = candidate;
        }
        return best;
    }

    public static int frequency(Collection<?> elements, Object wanted) {
        int count = 0;
        for (Object element : elements) {
            if (Objects.equals(wanted, element))
                count++;
        }
        return count;
    }

    public static boolean disjoint(Collection<?> a, Collection<?> b) {
        if (a instanceof Set && !(b instanceof Set))
            return disjoint(b, a);
        for (Object element : a) {
            if (b.contains(element))
                return false;
        }
        return true;
    }

    public static <T> boolean addAll(Collection<? super T> target, T... elements) {
        boolean changed = false;
        for (T element : elements) changed |= target.add(element);
        return changed;
    }

    public static <T> Comparator<T> reverseOrder() {
        return reverseOrder(null);
    }

    public static <T> Comparator<T> reverseOrder(Comparator<T> order) {
        return (a, b) -> Sorts.compare(b, a, order);
    }

    public static <T> List<T> emptyList() {
        return Immutables.Copies.EMPTY_LIST;
    }

    public static <T> Set<T> emptySet() {
        return Immutables.Copies.EMPTY_SET;
    }

    public static <K, V> Map<K, V> emptyMap() {
        return Immutables.Copies.EMPTY_MAP;
    }

    public static <T> Iterator<T> emptyIterator() {
        return Collections.<T>emptyList().iterator();
    }

    public static <T> List<T> singletonList(T element) {
        return nCopies(1, element);
    }

    public static <T> Set<T> singleton(T element) {
        return new Immutables.Copies<>(1, element).asSet();
    }

    public static <K, V> Map<K, V> singletonMap(K key, V value) {
        return Immutables.Copies.asMap(singleton(new AbstractMap.SimpleImmutableEntry<>(key, value)));
    }

    public static <T> List<T> nCopies(int count, T element) {
        if (count < 0)
            throw new IllegalArgumentException("List length = " + count);
        return new Immutables.Copies<>(count, element);
    }

    public static <T> Collection<T> unmodifiableCollection(Collection<? extends T> elements) {
        return new Immutables.CollectionView<>(elements);
    }

    public static <T> List<T> unmodifiableList(List<? extends T> list) {
        return new Immutables.ListView<>(list);
    }

    public static <T> Set<T> unmodifiableSet(Set<? extends T> set) {
        return new Immutables.SetView<>(set);
    }

    public static <K, V> Map<K, V> unmodifiableMap(Map<? extends K, ? extends V> map) {
        return new Immutables.MapView<>(map);
    }

    public static <T> Collection<T> synchronizedCollection(Collection<T> elements) {
        return new Locked.LockedCollection<>(elements, null);
    }

    public static <T> List<T> synchronizedList(List<T> list) {
        return new Locked.LockedList<>(list, null);
    }

    public static <T> Set<T> synchronizedSet(Set<T> set) {
        return new Locked.LockedSet<>(set, null);
    }

    public static <K, V> Map<K, V> synchronizedMap(Map<K, V> map) {
        return new Locked.LockedMap<>(map);
    }
}
