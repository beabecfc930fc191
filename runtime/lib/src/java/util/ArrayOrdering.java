package java.util;

/** The methods of Arrays that sort and search. Calls that name Arrays link to them by inheritance. */
abstract class ArrayOrdering extends ArrayStorage {
    public static void sort(int[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(int[] array, int from, int to) {
        checkRange(array.length, from, to);
        Sorts.quicksort(array, from, to, 0);
    }

    public static void sort(long[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(long[] array, int from, int to) {
        checkRange(array.length, from, to);
        Sorts.quicksort(array, from, to, 0);
    }

    public static void sort(double[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(double[] array, int from, int to) {
        long[] keys = new long[checkRange(array.length, from, to)];
        for (int i = 0; i < keys.length; i++) keys[i] = orderBits(Double.doubleToLongBits(array[from + i]));
        sort(keys);
        for (int i = 0; i < keys.length; i++) array[from + i] = Double.longBitsToDouble(orderBits(keys[i]));
    }

    public static void sort(char[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(char[] array, int from, int to) {
        int[] keys = new int[checkRange(array.length, from, to)];
        for (int i = 0; i < keys.length; i++) keys[i] = array[from + i];
        sort(keys);
        for (int i = 0; i < keys.length; i++) array[from + i] = (char) keys[i];
    }

    public static void sort(byte[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(byte[] array, int from, int to) {
        int[] keys = new int[checkRange(array.length, from, to)];
        for (int i = 0; i < keys.length; i++) keys[i] = array[from + i];
        sort(keys);
        for (int i = 0; i < keys.length; i++) array[from + i] = (byte) keys[i];
    }

    public static void sort(short[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(short[] array, int from, int to) {
        int[] keys = new int[checkRange(array.length, from, to)];
        for (int i = 0; i < keys.length; i++) keys[i] = array[from + i];
        sort(keys);
        for (int i = 0; i < keys.length; i++) array[from + i] = (short) keys[i];
    }

    public static void sort(float[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(float[] array, int from, int to) {
        int[] keys = new int[checkRange(array.length, from, to)];
        for (int i = 0; i < keys.length; i++) keys[i] = orderBits(Float.floatToIntBits(array[from + i]));
        sort(keys);
        for (int i = 0; i < keys.length; i++) array[from + i] = Float.intBitsToFloat(orderBits(keys[i]));
    }

    public static void sort(Object[] array) {
        sort(array, 0, array.length);
    }

    public static void sort(Object[] array, int from, int to) {
        sort(array, from, to, null);
    }

    /** Maps floating-point bits to an integer that sorts as the number does, and back again. */
    private static long orderBits(long bits) {
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }

    private static int orderBits(int bits) {
        return bits < 0 ? bits ^ Integer.MAX_VALUE : bits;
    }

    public static <T> void sort(T[] array, Comparator<? super T> order) {
        sort(array, 0, array.length, order);
    }

    public static <T> void sort(T[] array, int from, int to, Comparator<? super T> order) {
        Sorts.mergeSort(array, from, to, order, (T[]) new Object[checkRange(array.length, from, to) / 2]);
    }

    public static int binarySearch(int[] array, int key) {
        return binarySearch(array, 0, array.length, key);
    }

    public static int binarySearch(int[] array, int from, int to, int key) {
        checkRange(array.length, from, to);
        while (from < to) {
            int middle = (from + to - 1) >>> 1;
            int side = Integer.compare(array[middle], key);
            if (side == 0)
                return middle;
            if (side < 0)
                from = middle + 1;
            else
                to = middle;
        }
        return -from - 1;
    }

    public static int binarySearch(long[] array, long key) {
        return binarySearch(array, 0, array.length, key);
    }

    public static int binarySearch(long[] array, int from, int to, long key) {
        checkRange(array.length, from, to);
        while (from < to) {
            int middle = (from + to - 1) >>> 1;
            int side = Long.compare(array[middle], key);
            if (side == 0)
                return middle;
            if (side < 0)
                from = middle + 1;
            else
                to = middle;
        }
        return -from - 1;
    }

    public static int binarySearch(double[] array, double key) {
        return binarySearch(array, 0, array.length, key);
    }

    public static int binarySearch(double[] array, int from, int to, double key) {
        checkRange(array.length, from, to);
        while (from < to) {
            int middle = (from + to - 1) >>> 1;
            int side = Double.compare(array[middle], key);
            if (side == 0)
                return middle;
            if (side < 0)
                from = middle + 1;
            else
                to = middle;
        }
        return -from - 1;
    }

    public static int binarySearch(char[] array, char key) {
        return binarySearch(array, 0, array.length, key);
    }

    public static int binarySearch(char[] array, int from, int to, char key) {
        checkRange(array.length, from, to);
        while (from < to) {
            int middle = (from + to - 1) >>> 1;
            int side = Character.compare(array[middle], key);
            if (side == 0)
                return middle;
            if (side < 0)
                from = middle + 1;
            else
                to = middle;
        }
        return -from - 1;
    }

    public static int binarySearch(Object[] array, Object key) {
        return binarySearch(array, key, null);
    }

    public static int binarySearch(Object[] array, int from, int to, Object key) {
        return binarySearch(array, from, to, key, null);
    }

    public static <T> int binarySearch(T[] array, T key, Comparator<? super T> order) {
        return binarySearch(array, 0, array.length, key, order);
    }

    public static <T> int binarySearch(T[] array, int from, int to, T key, Comparator<? super T> order) {
        checkRange(array.length, from, to);
        while (from < to) {
            int middle = (from + to - 1) >>> 1;
            int side = Sorts.compare(array[middle], key, order);
            if (side == 0)
                return middle;
            if (side < 0)
                from = middle + 1;
            else
                to = middle;
        }
        return -from - 1;
    }

    public static int mismatch(int[] a, int[] b) {
        int common = Math.min(a.length, b.length);
        for (int i = 0; i < common; i++) {
            if (a[i] != b[i])
                return i;
        }
        return a.length == b.length ? -1 : common;
    }

    public static int compare(int[] a, int[] b) {
        if (a == null || b == null)
            return a == b ? 0 : a == null ? -1 : 1;
        int at = mismatch(a, b);
        return at >= 0 && at < a.length && at < b.length ? Integer.compare(a[at], b[at]) : a.length - b.length;
    }

    public static <T extends Comparable<? super T>> int compare(T[] a, T[] b) {
        return compare(a, b, Comparator.nullsFirst(Comparator.naturalOrder()));
    }

    public static <T> int compare(T[] a, T[] b, Comparator<? super T> order) {
        if (a == null || b == null)
            return a == b ? 0 : a == null ? -1 : 1;
        for (int i = 0; i < a.length && i < b.length; i++) {
            int side = Objects.compare(a[i], b[i], order);
            if (side != 0)
                return side;
        }
        return a.length - b.length;
    }
}
