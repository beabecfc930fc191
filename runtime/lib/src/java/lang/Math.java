package java.lang;

import java.util.Random;

/** Arithmetic. The transcendental functions are those of the C library. */
public final class Math {
    public static final double E = 2.718281828459045;
    public static final double PI = 3.141592653589793;
    public static final double TAU = 2 * PI;

    private static final class Shared { static final Random RANDOM = new Random(); }

    private Math() {}

    public static native double sin(double x);
    public static native double cos(double x);
    public static native double tan(double x);
    public static native double asin(double x);
    public static native double acos(double x);
    public static native double atan(double x);
    public static native double atan2(double y, double x);
    public static native double sinh(double x);
    public static native double cosh(double x);
    public static native double tanh(double x);
    public static native double exp(double x);
    public static native double expm1(double x);
    public static native double log(double x);
    public static native double log10(double x);
    public static native double log1p(double x);
    public static native double sqrt(double x);
    public static native double cbrt(double x);
    public static native double hypot(double x, double y);
    public static native double floor(double x);
    public static native double ceil(double x);
    public static native double rint(double x);
    public static native double IEEEremainder(double x, double y);
    private static native double pow0(double base, double exponent);

    public static double pow(double base, double exponent) {
        // C answers 1 where Java answers NaN: for a base of 1 or -1 and an exponent that is not finite.
        return (base == 1 || base == -1) && !Double.isFinite(exponent) ? Double.NaN : pow0(base, exponent);
    }

    public static double random() {
        return Shared.RANDOM.nextDouble();
    }

    public static double toRadians(double degrees) {
        return degrees * (PI / 180);
    }

    public static double toDegrees(double radians) {
        return radians * (180 / PI);
    }

    public static long round(double x) {
        double below = floor(x);
        return (long) (x - below >= 0.5 ? below + 1 : below);
    }

    public static int round(float x) {
        return (int) floor(x + 0.5);
    }

    public static int abs(int x) {
        return x < 0 ? -x : x;
    }

    public static long abs(long x) {
        return x < 0 ? -x : x;
    }

    public static float abs(float x) {
        return x <= 0 ? 0 - x : x;
    }

    public static double abs(double x) {
        return x <= 0 ? 0 - x : x;
    }

    public static int max(int a, int b) {
        return a >= b ? a : b;
    }

    public static long max(long a, long b) {
        return a >= b ? a : b;
    }

    public static float max(float a, float b) {
        return (float) max((double) a, b);
    }

    public static double max(double a, double b) {
        if (a > b)
            return a;
        if (a < b)
            return b;
        // What is left is equal numbers, zeros of either sign and NaN; the sum is right for the last two.
        return a == b && a != 0 ? a : a + b;
    }

    public static int min(int a, int b) {
        return a <= b ? a : b;
    }

    public static long min(long a, long b) {
        return a <= b ? a : b;
    }

    public static float min(float a, float b) {
        return (float) min((double) a, b);
    }

    public static double min(double a, double b) {
        return a < b ? a : a > b ? b : -max(-a, -b);
    }

    public static int clamp(long x, int min, int max) {
        return (int) clamp(x, (long) min, (long) max);
    }

    public static long clamp(long x, long min, long max) {
        if (min > max)
            throw new IllegalArgumentException(min + " > " + max);
        return min(max, max(x, min));
    }

    public static double clamp(double x, double min, double max) {
        if (!(min <= max))
            throw new IllegalArgumentException(min + " > " + max);
        return min(max, max(x, min));
    }

    public static float signum(float x) {
        return x > 0 ? 1 : x < 0 ? -1 : x;
    }

    public static double signum(double x) {
        return x > 0 ? 1 : x < 0 ? -1 : x;
    }

    public static double copySign(double magnitude, double sign) {
        return Double.doubleToRawLongBits(sign) < 0 ? -abs(magnitude) : abs(magnitude);
    }

    public static double nextUp(double x) {
        if (x != x || x == Double.POSITIVE_INFINITY)
            return x;
        return x == 0 ? Double.MIN_VALUE : Double.longBitsToDouble(Double.doubleToRawLongBits(x) + (x > 0 ? 1 : -1));
    }

    public static double nextDown(double x) {
        return -nextUp(-x);
    }

    public static double ulp(double x) {
        x = abs(x);
        if (!Double.isFinite(x))
            return x;
        return x == Double.MAX_VALUE ? x - nextDown(x) : nextUp(x) - x;
    }

    public static double scalb(double x, int exponent) {
        // Several steps, because the whole factor may not fit a double. The remainder goes first, so only one can
        // round.
        int step = exponent < 0 ? -512 : 512;
        exponent = clamp(exponent, -2200, 2200);
        x *= pow0(2, exponent % 512);
        for (int i = abs(exponent) / 512; i > 0; i--) x *= pow0(2, step);
        return x;
    }

    public static int getExponent(double x) {
        return (int) (Double.doubleToRawLongBits(x) >>> 52 & 0x7ff) - 1023;
    }

    public static float copySign(float magnitude, float sign) {
        return (float) copySign((double) magnitude, sign);
    }

    public static long multiplyHigh(long a, long b) {
        long lowMask = 0xffffffffL;
        long carried = (a >> 32) * (b & lowMask) + ((a & lowMask) * (b & lowMask) >>> 32);
        long middle = (a & lowMask) * (b >> 32) + (carried & lowMask);
        return (a >> 32) * (b >> 32) + (carried >> 32) + (middle >> 32);
    }

    public static int floorDiv(int a, int b) {
        return (a ^ b) < 0 && a % b != 0 ? a / b - 1 : a / b;
    }

    public static long floorDiv(long a, int b) {
        return floorDiv(a, (long) b);
    }

    public static long floorDiv(long a, long b) {
        return (a ^ b) < 0 && a % b != 0 ? a / b - 1 : a / b;
    }

    public static int floorMod(int a, int b) {
        int rest = a % b;
        return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
    }

    public static int floorMod(long a, int b) {
        return (int) floorMod(a, (long) b);
    }

    public static long floorMod(long a, long b) {
        return a - floorDiv(a, b) * b;
    }

    public static int ceilDiv(int a, int b) {
        return (int) ceilDiv((long) a, (long) b);
    }

    public static long ceilDiv(long a, long b) {
        return (a ^ b) >= 0 && a % b != 0 ? a / b + 1 : a / b;
    }

    public static int toIntExact(long x) {
        if ((int) x != x)
            throw new ArithmeticException("integer overflow");
        return (int) x;
    }

    public static int addExact(int a, int b) {
        return toIntExact((long) a + b);
    }

    public static int subtractExact(int a, int b) {
        return toIntExact((long) a - b);
    }

    public static int multiplyExact(int a, int b) {
        return toIntExact((long) a * b);
    }

    public static int incrementExact(int x) {
        return addExact(x, 1);
    }

    public static int decrementExact(int x) {
        return subtractExact(x, 1);
    }

    public static int negateExact(int x) {
        return subtractExact(0, x);
    }

    public static long addExact(long a, long b) {
        return unlessOverflowed(a + b, a + b < a != b < 0);
    }

    public static long subtractExact(long a, long b) {
        return unlessOverflowed(a - b, a - b > a != b < 0);
    }

    public static long multiplyExact(long a, int b) {
        return multiplyExact(a, (long) b);
    }

    public static long multiplyExact(long a, long b) {
        return unlessOverflowed(a * b, b == -1 ? a == Long.MIN_VALUE : b != 0 && a * b / b != a);
    }

    public static long incrementExact(long x) {
        return addExact(x, 1L);
    }

    public static long decrementExact(long x) {
        return subtractExact(x, 1L);
    }

    public static long negateExact(long x) {
        return subtractExact(0L, x);
    }

    private static long unlessOverflowed(long result, boolean overflowed) {
        if (overflowed)
            throw new ArithmeticException("long overflow");
        return result;
    }
}
