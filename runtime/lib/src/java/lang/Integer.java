package java.lang;

import java.util.Objects;
import oopvm.VM;

public final class Integer extends Number implements Comparable<Integer> {
    public static final int MIN_VALUE = 0x80000000;
    public static final int MAX_VALUE = 0x7fffffff;
    public static final int SIZE = 32;
    public static final int BYTES = 4;
    public static final Class<Integer> TYPE = Class.getPrimitiveClass('I');

    private final int value;

    /** The boxes from -128 to 127, in a class of their own so that they are made only once something is boxed. */
    private static final class IntegerCache {
        static final Integer[] cache = new Integer[256];

        static {
            for (int i = 0; i < cache.length; i++) cache[i] = new Integer(i - 128);
        }
    }

    public Integer(int value) {
        this.value = value;
    }

    public Integer(String text) {
        this(parseInt(text));
    }

    public static Integer valueOf(int value) {
        return value >= -128 && value <= 127 ? IntegerCache.cache[value + 128] : new Integer(value);
    }

    public static Integer valueOf(String text) {
        return valueOf(parseInt(text));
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

    public static int hashCode(int value) {
        return value;
    }

    public int compareTo(Integer other) {
        return compare(value, other.value);
    }

    public String toString() {
        return toString(value);
    }

    public static Integer valueOf(String text, int radix) {
        return valueOf(parseInt(text, radix));
    }

    public static int parseInt(String text) {
        return parseInt(text, 10);
    }

    public boolean equals(Object other) {
        return other instanceof Integer that && value == that.value;
    }

    public static int compare(int a, int b) {
        return a < b ? -1 : a > b ? 1 : 0;
    }

    public static String toString(int value) {
        return VM.decimal(value);
    }

    public static int sum(int a, int b) {
        return a + b;
    }

    public static int max(int a, int b) {
        return Math.max(a, b);
    }

    public static int min(int a, int b) {
        return Math.min(a, b);
    }

    public static int parseInt(String text, int radix) {
        return (int) Integers.parse(text, radix, MIN_VALUE);
    }

    public static int parseUnsignedInt(String text) {
        return parseUnsignedInt(text, 10);
    }

    public static int parseUnsignedInt(String text, int radix) {
        return (int) Integers.parseUnsigned(text, radix, 0xffffffffL);
    }

    public static Integer decode(String text) {
        return (int) Integers.decode(text, MIN_VALUE);
    }

    public static Integer getInteger(String property) {
        try {
            return decode(System.getProperty(property, ""));
        } catch (NumberFormatException e) {
            return null;
        }
    }

    public static Integer getInteger(String property, int fallback) {
        return Objects.requireNonNullElse(getInteger(property), fallback);
    }

    public static String toString(int value, int radix) {
        return Long.toString(value, radix);
    }

    public static String toUnsignedString(int value, int radix) {
        return Integers.toUnsignedString(toUnsignedLong(value), radix);
    }

    public static String toBinaryString(int value) {
        return toUnsignedString(value, 2);
    }

    public static String toOctalString(int value) {
        return toUnsignedString(value, 8);
    }

    public static String toHexString(int value) {
        return toUnsignedString(value, 16);
    }

    public static String toUnsignedString(int value) {
        return toUnsignedString(value, 10);
    }

    public static int compareUnsigned(int a, int b) {
        return compare(a ^ MIN_VALUE, b ^ MIN_VALUE);
    }

    public static int signum(int value) {
        return compare(value, 0);
    }

    public static int highestOneBit(int value) {
        return value & MIN_VALUE >>> numberOfLeadingZeros(value);
    }

    public static int lowestOneBit(int value) {
        return value & -value;
    }

    public static int numberOfTrailingZeros(int value) {
        return bitCount(lowestOneBit(value) - 1);
    }

    public static int rotateLeft(int value, int distance) {
        return value << distance | value >>> -distance;
    }

    public static int rotateRight(int value, int distance) {
        return value >>> distance | value << -distance;
    }

    public static long toUnsignedLong(int value) {
        return value & 0xffffffffL;
    }

    public static int divideUnsigned(int a, int b) {
        return (int) (toUnsignedLong(a) / toUnsignedLong(b));
    }

    public static int remainderUnsigned(int a, int b) {
        return (int) (toUnsignedLong(a) % toUnsignedLong(b));
    }

    public static int bitCount(int value) {
        return Long.bitCount(value & 0xffffffffL);
    }

    public static int numberOfLeadingZeros(int value) {
        // A double holds every 32-bit number exactly, so its exponent is the position of the highest bit.
        return value == 0 ? 32 : 31 + 1023 - (int) (Double.doubleToRawLongBits(value & 0xffffffffL) >>> 52);
    }

    public static int reverse(int value) {
        return (int) (Long.reverse(value) >>> 32);
    }

    public static int reverseBytes(int value) {
        return (int) (Long.reverseBytes(value) >>> 32);
    }
}
