package java.lang;

/** Conversions between text and integers, shared by the boxes of every width. */
final class Integers {
    private Integers() {}

    /** Parses a number in the range from min to -(min + 1). */
    static long parse(String text, int radix, long min) {
        checkArguments(text, radix);
        int length = text.length();
        char first = length == 0 ? '+' : text.charAt(0);
        int start = first == '-' || first == '+' ? 1 : 0;
        if (start >= length)
            throw malformed(text, radix);
        // The sum is kept negative, because that side of the range is the larger.
        long limit = first == '-' ? min : min + 1;
        long limitBeforeShift = limit / radix;
        long sum = 0;
        for (int i = start; i < length; i++) {
            char c = text.charAt(i);
            int digit = c >= '0' && c <= '9' ? c - '0' : Character.digit(c, radix);
            if (digit < 0 || digit >= radix || sum < limitBeforeShift || sum * radix < limit + digit)
                throw malformed(text, radix);
            sum = sum * radix - digit;
        }
        return first == '-' ? sum : -sum;
    }

    static int parseNarrow(String text, int radix, int min) {
        int value = Integer.parseInt(text, radix);
        if (value < min || value > -(min + 1))
            throw new NumberFormatException("Value out of range. Value:\"" + text + "\" Radix:" + radix);
        return value;
    }

    /** Parses a number up to max, which is read as unsigned too. */
    static long parseUnsigned(String text, int radix, long max) {
        checkArguments(text, radix);
        if (text.startsWith("-"))
            throw new NumberFormatException("Illegal leading minus sign on unsigned string " + text + ".");
        int start = text.startsWith("+") ? 1 : 0;
        if (start == text.length())
            throw malformed(text, radix);
        long sum = 0;
        for (int i = start; i < text.length(); i++) {
            int digit = Character.digit(text.charAt(i), radix);
            if (digit < 0)
                throw malformed(text, radix);
            if (Long.compareUnsigned(sum, Long.divideUnsigned(max - digit, radix)) > 0)
                throw new NumberFormatException(
                        "String value " + text + " exceeds range of unsigned " + (max < 0 ? "long." : "int."));
            sum = sum * radix + digit;
        }
        return sum;
    }

    static long decode(String text, long min) {
        if (text.isEmpty())
            throw new NumberFormatException("Zero length string");
        String sign = text.startsWith("-") || text.startsWith("+") ? text.substring(0, 1) : "+";
        String digits = text.startsWith(sign) ? text.substring(1) : text;
        if (digits.startsWith("0x") || digits.startsWith("0X"))
            return parse(sign + digits.substring(2), 16, min);
        if (digits.startsWith("#"))
            return parse(sign + digits.substring(1), 16, min);
        return parse(text, digits.startsWith("0") ? 8 : 10, min);
    }

    private static void checkArguments(String text, int radix) {
        if (text == null)
            throw new NumberFormatException("Cannot parse null string");
        if (radix < Character.MIN_RADIX)
            throw new NumberFormatException("radix " + radix + " less than Character.MIN_RADIX");
        if (radix > Character.MAX_RADIX)
            throw new NumberFormatException("radix " + radix + " greater than Character.MAX_RADIX");
    }

    private static NumberFormatException malformed(String text, int radix) {
        return new NumberFormatException(
                "For input string: \"" + text + "\"" + (radix == 10 ? "" : " under radix " + radix));
    }

    static String toUnsignedString(long value, int radix) {
        if (radix < Character.MIN_RADIX || radix > Character.MAX_RADIX)
            radix = 10;
        byte[] digits = new byte[Long.SIZE];
        int start = digits.length;
        do {
            long quotient = value >= 0 ? value / radix : Long.divideUnsigned(value, radix);
            int digit = (int) (value - quotient * radix);
            digits[--start] = (byte) (digit < 10 ? '0' + digit : 'a' + digit - 10);
            value = quotient;
        } while (value != 0);
        return String.copyOf(digits, String.LATIN1, start, digits.length - start);
    }
}
