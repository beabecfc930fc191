package java.lang;

import oopvm.VM;

public final class Short extends Number implements Comparable<Short> {
    public static final short MIN_VALUE = -32768;
    public static final short MAX_VALUE = 32767;
    public static final int SIZE = 16;
    public static final int BYTES = 2;
    public static final Class<Short> TYPE = Class.getPrimitiveClass('S');

    private final short value;

    /** The boxes from -128 to 127, in a class of their own so that they are made only once something is boxed. */
    private static final class ShortCache {
        static final Short[] cache = new Short[256];

        static {
            for (int i = 0; i < cache.length; i++) cache[i] = new Short((short) (i - 128));
        }
    }

    public Short(short value) {
        this.value = value;
    }

    public Short(String text) {
        this(parseShort(text));
    }

    public static Short valueOf(short value) {
        return value >= -128 && value <= 127 ? ShortCache.cache[value + 128] : new Short(value);
    }

    public static Short valueOf(String text) {
        return valueOf(parseShort(text));
    }

    public int intValue() {
        return value;
    }

    public long longValue() {
        return value;
    }

    public float floatValue() {
        return value;
    }

    public double doubleValue() {
        return value;
    }

    public int hashCode() {
        return value;
    }

    public static int hashCode(short value) {
        return value;
    }

    public int compareTo(Short other) {
        return compare(value, other.value);
    }

    public String toString() {
        return toString(value);
    }

    public static Short valueOf(String text, int radix) {
        return valueOf(parseShort(text, radix));
    }

    public static short parseShort(String text) {
        return parseShort(text, 10);
    }

    public boolean equals(Object other) {
        return other instanceof Short that && value == that.value;
    }

    public static int compare(short a, short b) {
        return a - b;
    }

    public static String toString(short value) {
        return VM.decimal(value);
    }

    public static short parseShort(String text, int radix) {
        return (short) Integers.parseNarrow(text, radix, MIN_VALUE);
    }

    public static int toUnsignedInt(short value) {
        return value & 0xffff;
    }

    public static long toUnsignedLong(short value) {
        return value & 0xffff;
    }
}
