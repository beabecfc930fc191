package java.nio.charset;

import java.util.Arrays;

/** UTF-8, or one of the encodings in which a byte is a code point. */
public final class Charset {
    private static final char REPLACEMENT = '\ufffd';

    private final String name;
    private final int maxCodePoint;

    Charset(String name, int maxCodePoint) {
        this.name = name;
        this.maxCodePoint = maxCodePoint;
    }

    public static Charset defaultCharset() {
        return StandardCharsets.UTF_8;
    }

    public static Charset forName(String name) {
        switch (name.toUpperCase()) {
            case "UTF-8":
            case "UTF8":
                return StandardCharsets.UTF_8;
            case "ISO-8859-1":
            case "LATIN1":
                return StandardCharsets.ISO_8859_1;
            case "US-ASCII":
            case "ASCII":
                return StandardCharsets.US_ASCII;
            default:
                throw new IllegalArgumentException("oopvm has no charset named " + name);
        }
    }

    public String name() {
        return name;
    }

    public String toString() {
        return name;
    }

    private boolean isUtf8() {
        return maxCodePoint > 0xff;
    }

    /** For String, which lies in another package. What cannot be encoded becomes a question mark. */
    public byte[] encodeString(String text) {
        byte[] bytes = new byte[text.length()];
        int count = 0;
        for (int i = 0; i < text.length(); i++) {
            int c = text.codePointAt(i);
            if (c > Character.MAX_VALUE)
                i++;
            if (c > maxCodePoint || c >= 0xd800 && c <= 0xdfff)
                c = '?';
            int trailing = c < 0x80 || !isUtf8() ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
            if (count + trailing >= bytes.length)
                bytes = Arrays.copyOf(bytes, 2 * bytes.length + trailing);
            bytes[count++] = (byte) (trailing == 0 ? c : 0xff80 >> trailing | c >> 6 * trailing);
            while (trailing-- > 0) bytes[count++] = (byte) (0x80 | c >> 6 * trailing & 0x3f);
        }
        return count == bytes.length ? bytes : Arrays.copyOf(bytes, count);
    }

    /** For String. Each malformed sequence becomes one replacement character. */
    public String decodeBytes(byte[] bytes, int offset, int count) {
        StringBuilder text = new StringBuilder(count);
        for (int end = offset + count; offset < end;) {
            int lead = bytes[offset++] & 0xff;
            if (lead < 0x80 || !isUtf8())
                text.append(lead <= maxCodePoint ? (char) lead : REPLACEMENT);
            else
                offset = decodeSequence(lead, bytes, offset, end, text);
        }
        return text.toString();
    }

    private static int trailingCount(int lead) {
        return lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    }

    private static int decodeSequence(int lead, byte[] bytes, int offset, int end, StringBuilder text) {
        int trailing = trailingCount(lead);
        int c = lead & 0x3f >> trailing;
        // The second byte's range rules out overlong forms and what lies beyond Unicode.
        int min = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
        int max = lead == 0xf4 ? 0x8f : 0xbf;
        int taken = 0;
        for (; taken < trailing && offset < end && (bytes[offset] & 0xff) >= min && (bytes[offset] & 0xff) <= max;
                taken++) {
            c = c << 6 | bytes[offset++] & 0x3f;
            min = 0x80;
            max = 0xbf;
        }
        text.appendCodePoint(trailing == 0 || taken < trailing || c >= 0xd800 && c <= 0xdfff ? REPLACEMENT : c);
        return offset;
    }

    /** For readers. Returns how many of the first bytes can be decoded without cutting a sequence short. */
    public int completeLength(byte[] bytes, int count) {
        for (int start = count - 1; isUtf8() && start >= 0 && start >= count - 3; start--) {
            if (start + trailingCount(bytes[start] & 0xff) >= count)
                return start;
        }
        return count;
    }
}
