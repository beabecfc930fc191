package oopvm;

/** A finite, non-negative number in decimal: 0.DIGITS times ten to the power of point. */
public final class Decimal {
    /** Has no zero at either end, so it is empty for zero. */
    final String digits;
    final int point;

    private Decimal(String digits, int point) {
        int end = digits.length();
        while (end > 0 && digits.charAt(end - 1) == '0') end--;
        this.digits = digits.substring(0, end);
        this.point = end == 0 ? 1 : point;
    }

    /** Returns the shortest decimal, of two digits or more, that reads back as the same float or double. */
    static Decimal shortest(double value, boolean isFloat) {
        if (value == 0)
            return new Decimal("", 1);
        // A normal number's shorter form appears, padded with zeros, at the precision that its type always preserves.
        boolean normal = value >= (isFloat ? Float.MIN_NORMAL : Double.MIN_NORMAL);
        boolean powerOfTwo = Double.doubleToRawLongBits(value) << 12 == 0;
        for (int length = !normal ? 2 : isFloat ? 6 : 15;; length++) {
            String text = VM.scientific(value, length - 1);
            if (readsBack(text, value, isFloat))
                return fromScientific(text, length);
            if (powerOfTwo) {
                // The gap above a power of two is twice the gap below, so the farther neighbour may do.
                Decimal above = fromScientific(text, length).increment(length);
                if (readsBack("0." + above.digits + "e" + above.point, value, isFloat))
                    return above;
            }
        }
    }

    private static boolean readsBack(String text, double value, boolean isFloat) {
        return (isFloat ? VM.parseFloat(text) : VM.parseDouble(text)) == value;
    }

    private static Decimal fromScientific(String text, int length) {
        return new Decimal(text.substring(0, 1).concat(text.substring(2, length + 1)),
                Integer.parseInt(text.substring(length + 2)) + 1);
    }

    private char digitAt(int index) {
        return index >= 0 && index < digits.length() ? digits.charAt(index) : '0';
    }

    /** Keeps so many leading digits and adds one to the last of them. */
    private Decimal increment(int length) {
        int last = length - 1;
        while (last >= 0 && digitAt(last) == '9') last--;
        if (last < 0)
            return new Decimal("1", point + 1);
        StringBuilder raised = new StringBuilder();
        appendDigits(raised, 0, last);
        return new Decimal(raised.append((char) (digitAt(last) + 1)).toString(), point);
    }

    /** Rounds half up to so many leading digits. */
    Decimal round(int length) {
        if (length >= digits.length())
            return this;
        return digitAt(length) >= '5' ? increment(length)
                                      : new Decimal(digits.substring(0, Math.max(length, 0)), point);
    }

    private void appendDigits(StringBuilder text, int from, int end) {
        for (; from < 0 && from < end; from++) text.append('0');
        int stored = Math.min(end, digits.length());
        if (from < stored) {
            text.append(digits, from, stored);
            from = stored;
        }
        for (; from < end; from++) text.append('0');
    }

    /** Appends the number without an exponent, cut after so many decimals. */
    StringBuilder appendPlain(StringBuilder text, int decimals) {
        return appendWithPoint(text, point, decimals);
    }

    /** Appends the number scaled to one digit before the point, whose exponent is point - 1. */
    StringBuilder appendSignificand(StringBuilder text, int decimals) {
        return appendWithPoint(text, 1, decimals);
    }

    private StringBuilder appendWithPoint(StringBuilder text, int position, int decimals) {
        if (position > 0)
            appendDigits(text, 0, position);
        else
            text.append('0');
        if (decimals > 0)
            appendDigits(text.append('.'), position, position + decimals);
        return text;
    }

    /** Implements Double.toString, and Float.toString for a float that has been widened. */
    public static String toString(double value, boolean isFloat) {
        if (value != value)
            return "NaN";
        if (Double.isInfinite(value))
            return value > 0 ? "Infinity" : "-Infinity";
        StringBuilder text = new StringBuilder(32);
        if (Double.doubleToRawLongBits(value) < 0) {
            text.append('-');
            value = -value;
        }
        if (value < 1e7 && value == (int) value)
            return text.append((int) value).append(".0").toString();
        Decimal decimal = shortest(value, isFloat);
        int length = decimal.digits.length();
        if (decimal.point > -3 && decimal.point <= 7)
            return decimal.appendPlain(text, Math.max(length - decimal.point, 1)).toString();
        return decimal.appendSignificand(text, Math.max(length - 1, 1))
                .append('E')
                .append(decimal.point - 1)
                .toString();
    }

    /** Returns what strtod should read, having checked that the text is a Java floating-point number. */
    public static String checkSyntax(String original) {
        String text = original.trim();
        if (text.isEmpty())
            throw new NumberFormatException("empty String");
        int start = skipSign(text, 0);
        String unsigned = text.substring(start);
        if (unsigned.equals("NaN") || unsigned.equals("Infinity"))
            return text;
        boolean hex = unsigned.startsWith("0x") || unsigned.startsWith("0X");
        int radix = hex ? 16 : 10;
        if (hex)
            start += 2;
        int end = skipDigits(text, start, radix);
        boolean valid = end > start;
        if (isOneOf(text, end, ".")) {
            start = end + 1;
            end = skipDigits(text, start, radix);
            valid |= end > start;
            if (isOneOf(text, end, "."))
                throw new NumberFormatException("multiple points");
        }
        if (isOneOf(text, end, hex ? "pP" : "eE")) {
            start = skipSign(text, end + 1);
            end = skipDigits(text, start, 10);
            valid &= end > start;
        } else if (hex) {
            valid = false;
        }
        if (!valid || (isOneOf(text, end, "fFdD") ? end + 1 : end) != text.length())
            throw new NumberFormatException("For input string: \"" + text + "\"");
        return text.substring(0, end);
    }

    private static boolean isOneOf(String text, int index, String choices) {
        return index < text.length() && choices.indexOf(text.charAt(index)) >= 0;
    }

    private static int skipSign(String text, int index) {
        return isOneOf(text, index, "+-") ? index + 1 : index;
    }

    private static int skipDigits(String text, int index, int radix) {
        while (index < text.length() && text.charAt(index) < 0x80 && Character.digit(text.charAt(index), radix) >= 0)
            index++;
        return index;
    }
}
