package java.util;

import java.lang.reflect.Array;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;

/** The methods of Arrays that copy and fill. Calls that name Arrays link to them by inheritance. */
abstract class ArrayStorage {
    static int checkRange(int length, int from, int to) {
        if (from > to)
            throw new IllegalArgumentException("fromIndex(" + from + ") > toIndex(" + to + ")");
        if (from < 0 || to > length)
            throw new ArrayIndexOutOfBoundsException(from < 0 ? from : to);
        return to - from;
    }

    private static int rangeLength(int from, int to) {
        if (from > to)
            throw new IllegalArgumentException(from + " > " + to);
        return to - from;
    }

    private static <A> A copy(A source, int sourceLength, int from, A target, int targetLength) {
        int available = sourceLength - from;
        System.arraycopy(source, from, target, 0, available < targetLength ? available : targetLength);
        return target;
    }

    /** Spreads the range's first element over the rest, doubling the filled part with each native copy. */
    private static void replicate(Object array, int from, int to) {
        for (int filled = 1, left = to - from - 1; left > 0; left -= filled, filled *= 2)
            System.arraycopy(array, from, array, from + filled, filled < left ? filled : left);
    }

    public static <T> T[] copyOf(T[] array, int length) {
        return (T[]) copyOf(array, length, array.getClass());
    }

    public static <T, U> T[] copyOf(U[] array, int length, Class<? extends T[]> type) {
        return (T[]) copy(array, array.length, 0, Array.newInstance(type.getComponentType(), length), length);
    }

    public static <T> T[] copyOfRange(T[] array, int from, int to) {
        return (T[]) copy(array, array.length, from,
                Array.newInstance(array.getClass().getComponentType(), rangeLength(from, to)), to - from);
    }

    public static int[] copyOf(int[] array, int length) {
        return copy(array, array.length, 0, new int[length], length);
    }

    public static int[] copyOfRange(int[] array, int from, int to) {
        return copy(array, array.length, from, new int[rangeLength(from, to)], to - from);
    }

    public static long[] copyOf(long[] array, int length) {
        return copy(array, array.length, 0, new long[length], length);
    }

    public static long[] copyOfRange(long[] array, int from, int to) {
        return copy(array, array.length, from, new long[rangeLength(from, to)], to - from);
    }

    public static double[] copyOf(double[] array, int length) {
        return copy(array, array.length, 0, new double[length], length);
    }

    public static double[] copyOfRange(double[] array, int from, int to) {
        return copy(array, array.length, from, new double[rangeLength(from, to)], to - from);
    }

    public static char[] copyOf(char[] array, int length) {
        return copy(array, array.length, 0, new char[length], length);
    }

    public static char[] copyOfRange(char[] array, int from, int to) {
        return copy(array, array.length, from, new char[rangeLength(from, to)], to - from);
    }

    public static byte[] copyOf(byte[] array, int length) {
        return copy(array, array.length, 0, new byte[length], length);
    }

    public static byte[] copyOfRange(byte[] array, int from, int to) {
        return copy(array, array.length, from, new byte[rangeLength(from, to)], to - from);
    }

    public static short[] copyOf(short[] array, int length) {
        return copy(array, array.length, 0, new short[length], length);
    }

    public static short[] copyOfRange(short[] array, int from, int to) {
        return copy(array, array.length, from, new short[rangeLength(from, to)], to - from);
    }

    public static float[] copyOf(float[] array, int length) {
        return copy(array, array.length, 0, new float[length], length);
    }

    public static float[] copyOfRange(float[] array, int from, int to) {
        return copy(array, array.length, from, new float[rangeLength(from, to)], to - from);
    }

    public static boolean[] copyOf(boolean[] array, int length) {
        return copy(array, array.length, 0, new boolean[length], length);
    }

    public static boolean[] copyOfRange(boolean[] array, int from, int to) {
        return copy(array, array.length, from, new boolean[rangeLength(from, to)], to - from);
    }

    public static void fill(int[] array, int value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(int[] array, int from, int to, int value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(long[] array, long value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(long[] array, int from, int to, long value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(double[] array, double value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(double[] array, int from, int to, double value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(char[] array, char value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(char[] array, int from, int to, char value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(byte[] array, byte value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(byte[] array, int from, int to, byte value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(short[] array, short value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(short[] array, int from, int to, short value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(float[] array, float value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(float[] array, int from, int to, float value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(boolean[] array, boolean value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(boolean[] array, int from, int to, boolean value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static void fill(Object[] array, Object value) {
        fill(array, 0, array.length, value);
    }

    public static void fill(Object[] array, int from, int to, Object value) {
        if (checkRange(array.length, from, to) > 0) {
            array[from] = value;
            replicate(array, from, to);
        }
    }

    public static <T> void setAll(T[] array, IntFunction<? extends T> generator) {
        for (int i = 0; i < array.length; i++) array[i] = generator.apply(i);
    }

    public static void setAll(int[] array, IntUnaryOperator generator) {
        for (int i = 0; i < array.length; i++) array[i] = generator.applyAsInt(i);
    }

    public static void setAll(long[] array, IntToLongFunction generator) {
        for (int i = 0; i < array.length; i++) array[i] = generator.applyAsLong(i);
    }

    public static void setAll(double[] array, IntToDoubleFunction generator) {
        for (int i = 0; i < array.length; i++) array[i] = generator.applyAsDouble(i);
    }
}
