package java.lang;

import oopvm.VM;

public final class Long extends Number implements Comparable<Long> {
    public static final long MIN_VALUE = 0x8000000000000000L;
    public static final long MAX_VALUE = 0x7fffffffffffffffL;
    public static final int SIZE = 64;
    public static final int BYTES = 8;
    public static final Class<Long> TYPE = Class.getPrimitiveClass('J');

    private final long value;

    /** The boxes from -128 to 127, in a class of their own so that they are made only once something is boxed. */
    private static final class LongCache {
        static final Long[] cache = new Long[256];

        static {
            for (int i = 0; i < cache.length; i++) cache[i] = new Long(i - 128);
        }
    }

    public Long(long value) {
        this.value = value;
    }

    public Long(String text) {
        this(parseLong(text));
    }

    public static Long valueOf(long value) {
        return value >= -128 && value <= 127 ? LongCache.cache[(int) value + 128] : new Long(value);
    }

    public static Long valueOf(String text) {
        return valueOf(parseLong(text));
    }

    public int intValue() {
        return (int) value;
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
        return hashCode(value);
    }

    public static int hashCode(long value) {
        return (int) (value ^ value >>> 32);
    }

    public int compareTo(Long other) {
        return compare(value, other.value);
    }

    public String toString() {
        return toString(value);
    }

    public static Long valueOf(String text, int radix) {
        return valueOf(parseLong(text, radix));
    }

    public static long parseLong(String text) {
        return parseLong(text, 10);
    }

    public boolean equals(Object other) {
        return other instanceof Long that && value == that.value;
    }

    public static int compare(long a, long b) {
        return a < b ? -1 : a > b ? 1 : 0;
    }

    public static String toString(long value) {
        return VM.decimal(value);
    }

    public static long sum(long a, long b) {
        return a + b;
    }

    public static long max(long a, long b) {
        return Math.max(a, b);
    }

    public static long min(long a, long b) {
        return Math.min(a, b);
    }

    public static long parseLong(String text, int radix) {
        return Integers.parse(text, radix, MIN_VALUE);
    }

    public static long parseUnsignedLong(String text) {
        return parseUnsignedLong(text, 10);
    }

    public static long parseUnsignedLong(String text, int radix) {
        return Integers.parseUnsigned(text, radix, -1);
    }

    public static Long decode(String text) {
        return Integers.decode(text, MIN_VALUE);
    }

    public static Long getLong(String property, long fallback) {
        try {
            return decode(System.getProperty(property, ""));
        } catch (NumberFormatException e) {
            return fallback;
        }
    }

    public static String toString(long value, int radix) {
        return value < 0 ? "-".concat(toUnsignedString(-value, radix)) : toUnsignedString(value, radix);
    }

    public static String toUnsignedString(long value, int radix) {
        return Integers.toUnsignedString(value, radix);
    }

    public static String toBinaryString(long value) {
        return toUnsignedString(value, 2);
    }

    public static String toOctalString(long value) {
        return toUnsignedString(value, 8);
    }

    public static String toHexString(long value) {
        return toUnsignedString(value, 16);
    }

    public static String toUnsignedString(long value) {
        return toUnsignedString(value, 10);
    }

    public static int compareUnsigned(long a, long b) {
        return compare(a ^ MIN_VALUE, b ^ MIN_VALUE);
    }

    public static int signum(long value) {
        return compare(value, 0);
    }

    public static long highestOneBit(long value) {
        return value & MIN_VALUE >>> numberOfLeadingZeros(value);
    }

    public static long lowestOneBit(long value) {
        return value & -value;
    }

    public static int numberOfTrailingZeros(long value) {
        return bitCount(lowestOneBit(value) - 1);
    }

    public static long rotateLeft(long value, int distance) {
        return value << distance | value >>> -distance;
    }

    public static long rotateRight(long value, int distance) {
        return value >>> distance | value << -distance;
    }

    public static long divideUnsigned(long a, long b) {
        if (b < 0)
            return compareUnsigned(a, b) < 0 ? 0 : 1;
        // Halving makes the dividend positive, and leaves the quotient at most one too small.
        long quotient = (a >>> 1) / b * 2;
        return compareUnsigned(a - quotient * b, b) < 0 ? quotient : quotient + 1;
    }

    public static long remainderUnsigned(long a, long b) {
        return a - divideUnsigned(a, b) * b;
    }

    public static int bitCount(long value) {
        long pairs = value - (value >>> 1 & 0x5555555555555555L);
        long nibbles = (pairs & 0x3333333333333333L) + (pairs >>> 2 & 0x3333333333333333L);
        long bytes = nibbles + (nibbles >>> 4) & 0x0f0f0f0f0f0f0f0fL;
        return (int) (bytes * 0x0101010101010101L >>> 56);
    }

    public static int numberOfLeadingZeros(long value) {
        int high = (int) (value >>> 32);
        return high != 0 ? Integer.numberOfLeadingZeros(high) : 32 + Integer.numberOfLeadingZeros((int) value);
    }

    public static long reverse(long value) {
        value = swapGroups(value, 1, 0x5555555555555555L);
        value = swapGroups(value, 2, 0x3333333333333333L);
        return reverseBytes(swapGroups(value, 4, 0x0f0f0f0f0f0f0f0fL));
    }

    public static long reverseBytes(long value) {
        value = swapGroups(value, 8, 0x00ff00ff00ff00ffL);
        return rotateLeft(swapGroups(value, 16, 0x0000ffff0000ffffL), 32);
    }

    private static long swapGroups(long value, int width, long lowGroups) {
        return (value & lowGroups) << width | value >>> width & lowGroups;
    }
}
