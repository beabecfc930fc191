package java.lang;

/** Characters kept two to a pair of bytes, low byte first, and conversions to and from Latin-1. */
final class Utf16 {
    private Utf16() {}

    static char get(byte[] bytes, int index) {
        return (char) (bytes[2 * index] & 0xff | bytes[2 * index + 1] << 8);
    }

    static void put(byte[] bytes, int index, int c) {
        bytes[2 * index] = (byte) c;
        bytes[2 * index + 1] = (byte) (c >> 8);
    }

    static void inflate(byte[] latin1, int from, byte[] utf16, int to, int count) {
        for (int i = 0; i < count; i++) put(utf16, to + i, latin1[from + i] & 0xff);
    }

    /** Returns the range in Latin-1, or null if some character does not fit. */
    static byte[] compress(byte[] utf16, int from, int count) {
        for (int i = 0; i < count; i++) {
            if (utf16[2 * (from + i) + 1] != 0)
                return null;
        }
        byte[] latin1 = new byte[count];
        for (int i = 0; i < count; i++) latin1[i] = utf16[2 * (from + i)];
        return latin1;
    }
}
