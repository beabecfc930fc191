package java.util;

import java.io.Serializable;

/** The 48-bit linear congruential generator that Java SE specifies, so that a seed gives the same numbers anywhere. */
public class Random implements Serializable {
    private static final long MULTIPLIER = 0x5deece66dL;
    private static final long INCREMENT = 0xb;
    private static final long MASK = (1L << 48) - 1;

    private static long unseededCount;

    /** Held by reference, as the JDK's is, so that a subclass's fields lie where they do there. */
    private final long[] seed = new long[1];
    private double nextNextGaussian;
    private boolean haveNextNextGaussian;

    public Random() {
        this(freshSeed());
    }

    public Random(long seed) {
        setSeed(seed);
    }

    private static synchronized long freshSeed() {
        return (System.nanoTime() + ++unseededCount) * 0x9e3779b97f4a7c15L >>> 16;
    }

    public synchronized void setSeed(long seed) {
        this.seed[0] = (seed ^ MULTIPLIER) & MASK;
        haveNextNextGaussian = false;
    }

    protected synchronized int next(int bits) {
        long advanced = seed[0] * MULTIPLIER + INCREMENT & MASK;
        seed[0] = advanced;
        return (int) (advanced >>> 48 - bits);
    }

    private static void require(boolean condition, String message) {
        if (!condition)
            throw new IllegalArgumentException(message);
    }

    public int nextInt() {
        return next(32);
    }

    public int nextInt(int bound) {
        if (bound <= 0)
            throw new IllegalArgumentException("bound must be positive");
        int bits = next(31);
        if ((bound & -bound) == bound)
            return (int) (bound * (long) bits >> 31);
        // A draw from the last, incomplete multiple of the bound would favour small results.
        while (bits - bits % bound + (bound - 1) < 0) bits = next(31);
        return bits % bound;
    }

    public int nextInt(int origin, int bound) {
        require(origin < bound, "bound must be greater than origin");
        int span = bound - origin;
        int bits = nextInt();
        if ((span & span - 1) == 0)
            return origin + (bits & span - 1);
        if (span < 0) {
            while (bits < origin || bits >= bound) bits = nextInt();
            return bits;
        }
        for (bits >>>= 1; bits - bits % span + (span - 1) < 0;) bits = nextInt() >>> 1;
        return origin + bits % span;
    }

    public long nextLong() {
        return ((long) next(32) << 32) + next(32);
    }

    public long nextLong(long bound) {
        require(bound > 0, "bound must be positive");
        return nextLong(0, bound);
    }

    public long nextLong(long origin, long bound) {
        require(origin < bound, "bound must be greater than origin");
        long span = bound - origin;
        long bits = nextLong();
        if ((span & span - 1) == 0)
            return origin + (bits & span - 1);
        if (span < 0) {
            while (bits < origin || bits >= bound) bits = nextLong();
            return bits;
        }
        for (bits >>>= 1; bits - bits % span + (span - 1) < 0;) bits = nextLong() >>> 1;
        return origin + bits % span;
    }

    public boolean nextBoolean() {
        return next(1) != 0;
    }

    public float nextFloat() {
        return next(24) * 0x1p-24f;
    }

    public float nextFloat(float bound) {
        require(bound > 0 && Float.isFinite(bound), "bound must be finite and positive");
        return Math.min(nextFloat() * bound, Float.intBitsToFloat(Float.floatToRawIntBits(bound) - 1));
    }

    public double nextDouble() {
        return (((long) next(26) << 27) + next(27)) * 0x1p-53;
    }

    public double nextDouble(double bound) {
        require(bound > 0 && Double.isFinite(bound), "bound must be finite and positive");
        return nextDouble(0, bound);
    }

    public double nextDouble(double origin, double bound) {
        require(origin < bound && Double.isFinite(bound - origin), "bound must be greater than origin");
        double value = nextDouble() * (bound - origin) + origin;
        return value < bound ? value : Math.nextDown(bound);
    }

    public void nextBytes(byte[] bytes) {
        int bits = 0;
        for (int i = 0; i < bytes.length; i++) {
            bits = i % 4 == 0 ? nextInt() : bits >> 8;
            bytes[i] = (byte) bits;
        }
    }

    /** Marsaglia's polar method, which yields two numbers at a time. */
    public synchronized double nextGaussian() {
        haveNextNextGaussian = !haveNextNextGaussian;
        if (!haveNextNextGaussian)
            return nextNextGaussian;
        while (true) {
            double x = 2 * nextDouble() - 1;
            double y = 2 * nextDouble() - 1;
            double squared = x * x + y * y;
            if (squared < 1 && squared != 0) {
                double scale = Math.sqrt(-2 * Math.log(squared) / squared);
                nextNextGaussian = y * scale;
                return x * scale;
            }
        }
    }
}
