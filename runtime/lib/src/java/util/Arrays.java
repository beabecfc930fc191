package java.util;

import oopvm.VM;

/** Utilities for arrays: comparing and printing here, and the rest in the superclasses. */
public final class Arrays extends ArrayOrdering {
    private Arrays() {}

    /** A list of fixed size that writes through to its array. */
    private static final class ArrayList<E> extends AbstractList<E> implements RandomAccess {
        private final E[] a;

        ArrayList(E[] array) {
            a = Objects.requireNonNull(array);
        }

        public int size() {
            return a.length;
        }

        public E get(int index) {
            return a[index];
        }

        public E set(int index, E element) {
            E previous = a[index];
            a[index] = element;
            return previous;
        }

        public Object[] toArray() {
            return copyOf(a, a.length, Object[].class);
        }
    }

    public static <T> List<T> asList(T... array) {
        return new ArrayList<>(array);
    }

    public static boolean equals(int[] a, int[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (a[i] != b[i])
                return false;
        }
        return true;
    }

    public static int hashCode(int[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (int element : array) hash = 31 * hash + element;
        return hash;
    }

    public static String toString(int[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(long[] a, long[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (a[i] != b[i])
                return false;
        }
        return true;
    }

    public static int hashCode(long[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (long element : array) hash = 31 * hash + Long.hashCode(element);
        return hash;
    }

    public static String toString(long[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(double[] a, double[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (Double.compare(a[i], b[i]) != 0)
                return false;
        }
        return true;
    }

    public static int hashCode(double[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (double element : array) hash = 31 * hash + Double.hashCode(element);
        return hash;
    }

    public static String toString(double[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(char[] a, char[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (a[i] != b[i])
                return false;
        }
        return true;
    }

    public static int hashCode(char[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (char element : array) hash = 31 * hash + element;
        return hash;
    }

    public static String toString(char[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(byte[] a, byte[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        return VM.mismatch(a, 0, b, 0, a.length) < 0;
    }

    public static int hashCode(byte[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (byte element : array) hash = 31 * hash + element;
        return hash;
    }

    public static String toString(byte[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(short[] a, short[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (a[i] != b[i])
                return false;
        }
        return true;
    }

    public static int hashCode(short[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (short element : array) hash = 31 * hash + element;
        return hash;
    }

    public static String toString(short[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(float[] a, float[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (Float.compare(a[i], b[i]) != 0)
                return false;
        }
        return true;
    }

    public static int hashCode(float[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (float element : array) hash = 31 * hash + Float.hashCode(element);
        return hash;
    }

    public static String toString(float[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(boolean[] a, boolean[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (a[i] != b[i])
                return false;
        }
        return true;
    }

    public static int hashCode(boolean[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (boolean element : array) hash = 31 * hash + Boolean.hashCode(element);
        return hash;
    }

    public static String toString(boolean[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean equals(Object[] a, Object[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (!Objects.equals(a[i], b[i]))
                return false;
        }
        return true;
    }

    public static int hashCode(Object[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (Object element : array) hash = 31 * hash + Objects.hashCode(element);
        return hash;
    }

    public static String toString(Object[] array) {
        if (array == null)
            return "null";
        StringBuilder text = new StringBuilder("[");
        for (int i = 0; i < array.length; i++) (i > 0 ? text.append(", ") : text).append(array[i]);
        return text.append(']').toString();
    }

    public static boolean deepEquals(Object[] a, Object[] b) {
        if (a == null || b == null || a.length != b.length)
            return a == b;
        for (int i = 0; i < a.length; i++) {
            if (!elementEquals(a[i], b[i]))
                return false;
        }
        return true;
    }

    static boolean elementEquals(Object a, Object b) {
        if (a == b || a == null || b == null)
            return a == b;
        if (a instanceof Object[] x && b instanceof Object[] y)
            return deepEquals(x, y);
        if (a instanceof int[] x && b instanceof int[] y)
            return equals(x, y);
        if (a instanceof long[] x && b instanceof long[] y)
            return equals(x, y);
        if (a instanceof double[] x && b instanceof double[] y)
            return equals(x, y);
        if (a instanceof char[] x && b instanceof char[] y)
            return equals(x, y);
        if (a instanceof byte[] x && b instanceof byte[] y)
            return equals(x, y);
        if (a instanceof short[] x && b instanceof short[] y)
            return equals(x, y);
        if (a instanceof float[] x && b instanceof float[] y)
            return equals(x, y);
        if (a instanceof boolean[] x && b instanceof boolean[] y)
            return equals(x, y);
        return a.equals(b);
    }

    public static int deepHashCode(Object[] array) {
        if (array == null)
            return 0;
        int hash = 1;
        for (Object element : array) hash = 31 * hash + elementHashCode(element);
        return hash;
    }

    private static int elementHashCode(Object element) {
        if (element instanceof Object[] objects)
            return deepHashCode(objects);
        if (element instanceof int[] ints)
            return hashCode(ints);
        if (element instanceof long[] longs)
            return hashCode(longs);
        if (element instanceof double[] doubles)
            return hashCode(doubles);
        if (element instanceof char[] chars)
            return hashCode(chars);
        if (element instanceof byte[] bytes)
            return hashCode(bytes);
        if (element instanceof short[] shorts)
            return hashCode(shorts);
        if (element instanceof float[] floats)
            return hashCode(floats);
        if (element instanceof boolean[] booleans)
            return hashCode(booleans);
        return Objects.hashCode(element);
    }

    public static String deepToString(Object[] array) {
        return elementToString(array, new ArrayDeque<>());
    }

    private static String elementToString(Object element, ArrayDeque<Object[]> enclosing) {
        if (element instanceof int[] ints)
            return toString(ints);
        if (element instanceof long[] longs)
            return toString(longs);
        if (element instanceof double[] doubles)
            return toString(doubles);
        if (element instanceof char[] chars)
            return toString(chars);
        if (element instanceof byte[] bytes)
            return toString(bytes);
        if (element instanceof short[] shorts)
            return toString(shorts);
        if (element instanceof float[] floats)
            return toString(floats);
        if (element instanceof boolean[] booleans)
            return toString(booleans);
        if (!(element instanceof Object[] objects))
            return String.valueOf(element);
        if (enclosing.contains(objects))
            return "[...]";
        enclosing.push(objects);
        String[] parts = new String[objects.length];
        for (int i = 0; i < parts.length; i++) parts[i] = elementToString(objects[i], enclosing);
        enclosing.pop();
        return toString(parts);
    }
}
