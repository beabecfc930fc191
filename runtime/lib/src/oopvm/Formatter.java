package oopvm;

import java.io.PrintStream;
import java.util.DuplicateFormatFlagsException;
import java.util.FormatFlagsConversionMismatchException;
import java.util.IllegalFormatConversionException;
import java.util.IllegalFormatFlagsException;
import java.util.IllegalFormatPrecisionException;
import java.util.MissingFormatArgumentException;
import java.util.MissingFormatWidthException;
import java.util.UnknownFormatConversionException;

/** Implements String.format and printf, in the root locale, for every conversion but dates and hexadecimal floats. */
public final class Formatter {
    private static final String FLAGS = "-#+ 0,(<";
    // One bit for each character of FLAGS.
    private static final int LEFT = 1;
    private static final int ALTERNATE = 2;
    private static final int PLUS = 4;
    private static final int SPACE = 8;
    private static final int ZEROS = 16;
    private static final int GROUP = 32;
    private static final int PARENTHESES = 64;
    private static final int PREVIOUS = 128;

    private final String format;
    private final Object[] arguments;
    private final StringBuilder out;
    private int position;
    private int nextArgument;
    private int lastArgument = -1;

    // The specifier being formatted. An absent width or precision is -1.
    private int start;
    private int flags;
    private int width;
    private int precision;
    private char conversion;
    private boolean upperCase;

    private Formatter(String format, Object[] arguments) {
        this.format = format;
        this.arguments = arguments;
        out = new StringBuilder(format.length() + 32);
    }

    public static String format(String format, Object[] arguments) {
        return new Formatter(format, arguments).run();
    }

    /** If an argument is missing or of the wrong type, prints the text before it and then throws. */
    public static void print(PrintStream stream, String format, Object[] arguments) {
        Formatter formatter = new Formatter(format, arguments);
        try {
            stream.print(formatter.run());
        } catch (IllegalFormatConversionException | MissingFormatArgumentException e) {
            stream.print(formatter.out);
            throw e;
        }
    }

    private String run() {
        while ((start = format.indexOf('%', position)) >= 0) {
            out.append(format, position, start);
            position = start + 1;
            convert(parseSpecifier());
        }
        return out.append(format, position, format.length()).toString();
    }

    private char peek() {
        return position < format.length() ? format.charAt(position) : '\0';
    }

    private int parseNumber() {
        int number = -1;
        for (char c; (c = peek()) >= '0' && c <= '9'; position++)
            number = Math.addExact(Math.multiplyExact(Math.max(number, 0), 10), c - '0');
        return number;
    }

    /** Returns the explicit argument index, counted from one, or -1. */
    private int parseSpecifier() {
        int index = parseNumber();
        if (index > 0 && peek() == '$') {
            position++;
        } else {
            index = -1;
            position = start + 1;
        }
        flags = 0;
        for (int flag; (flag = FLAGS.indexOf(peek())) >= 0; position++) {
            if (has(1 << flag))
                throw new DuplicateFormatFlagsException(String.valueOf(peek()));
            flags |= 1 << flag;
        }
        width = parseNumber();
        precision = -1;
        boolean dotted = peek() == '.';
        if (dotted) {
            position++;
            precision = parseNumber();
        }
        char letter = peek();
        if ("sdfnxcbeghoSXCBEGH%".indexOf(letter) < 0 || dotted && precision < 0) {
            boolean named = Character.isLetter(letter) && !(dotted && precision < 0);
            throw new UnknownFormatConversionException(
                    String.valueOf(named ? letter : format.charAt(Math.min(start + 1, format.length() - 1))));
        }
        position++;
        upperCase = letter >= 'A' && letter <= 'Z';
        conversion = upperCase ? (char) (letter + 32) : letter;
        return index;
    }

    private boolean has(int flag) {
        return (flags & flag) != 0;
    }

    private void reject(int forbidden) {
        if (has(forbidden))
            throw new FormatFlagsConversionMismatchException(
                    String.valueOf(FLAGS.charAt(Integer.numberOfTrailingZeros(flags & forbidden))), conversion);
    }

    private void rejectAllIf(boolean contradictory) {
        if (!contradictory)
            return;
        StringBuilder given = new StringBuilder();
        for (int flag = 0; flag < FLAGS.length(); flag++)
            if (has(1 << flag))
                given.append(FLAGS.charAt(flag));
        throw new IllegalFormatFlagsException(given.toString());
    }

    private Object argument(int index) {
        if (!has(PREVIOUS))
            lastArgument = index > 0 ? index - 1 : nextArgument++;
        if (lastArgument < 0 || arguments != null && lastArgument >= arguments.length)
            throw new MissingFormatArgumentException(format.substring(start, position));
        return arguments == null ? null : arguments[lastArgument];
    }

    private void convert(int index) {
        rejectAllIf(conversion == 'n' ? flags != 0 : conversion == '%' && has(~LEFT));
        if (conversion == 'n') {
            out.append('\n');
            return;
        }
        if (width < 0 && has(LEFT | ZEROS))
            throw new MissingFormatWidthException(format.substring(start, position));
        if (conversion == '%') {
            justify("%");
            return;
        }
        rejectAllIf("dxoefg".indexOf(conversion) >= 0 && (has(PLUS) && has(SPACE) || has(LEFT) && has(ZEROS)));
        if (precision >= 0 && "dxoc".indexOf(conversion) >= 0)
            throw new IllegalFormatPrecisionException(precision);
        if ("sbhc".indexOf(conversion) >= 0)
            reject(~(LEFT | PREVIOUS));
        Object argument = argument(index);
        if (conversion == 'b')
            text(String.valueOf(argument != null && !Boolean.FALSE.equals(argument)));
        else if (argument == null)
            text(null);
        else if (conversion == 's')
            text(argument.toString());
        else if (conversion == 'h')
            text(Integer.toHexString(argument.hashCode()));
        else if (conversion == 'c')
            character(argument);
        else if (conversion == 'd' || conversion == 'x' || conversion == 'o')
            integer(argument);
        else
            floating(argument);
    }

    private void text(String text) {
        if (text == null)
            text = "null";
        justify(precision >= 0 && precision < text.length() ? text.substring(0, precision) : text);
    }

    private void justify(String text) {
        if (upperCase)
            text = text.toUpperCase();
        int padding = width - text.length();
        if (padding <= 0)
            out.append(text);
        else if (has(LEFT))
            out.append(text).repeat(" ", padding);
        else
            out.repeat(" ", padding).append(text);
    }

    private IllegalFormatConversionException mismatch(Object argument) {
        return new IllegalFormatConversionException(conversion, argument.getClass());
    }

    private void character(Object argument) {
        if (argument instanceof Character)
            text(argument.toString());
        else if (argument instanceof Integer || argument instanceof Short || argument instanceof Byte)
            text(Character.toString(((Number) argument).intValue()));
        else
            throw mismatch(argument);
    }

    private void integer(Object argument) {
        int bits = argument instanceof Integer ? 32
                : argument instanceof Long     ? 64
                : argument instanceof Short    ? 16
                : argument instanceof Byte     ? 8
                                               : 0;
        if (bits == 0)
            throw mismatch(argument);
        long value = ((Number) argument).longValue();
        if (conversion == 'd') {
            reject(ALTERNATE);
            signed(value < 0, VM.decimal(value).substring(value < 0 ? 1 : 0));
            return;
        }
        reject(PLUS | SPACE | GROUP | PARENTHESES);
        value &= -1L >>> (64 - bits);
        if (conversion == 'x')
            number(has(ALTERNATE) ? "0x" : "", Long.toHexString(value), "");
        else
            number(has(ALTERNATE) ? "0" : "", Long.toOctalString(value), "");
    }

    private void floating(Object argument) {
        if (!(argument instanceof Double || argument instanceof Float))
            throw mismatch(argument);
        double value = ((Number) argument).doubleValue();
        if (!Double.isFinite(value)) {
            flags &= ~(ZEROS | GROUP);
            if (value != value)
                justify("NaN");
            else
                signed(value < 0, "Infinity");
            return;
        }
        Decimal decimal = Decimal.shortest(Math.abs(value), false);
        int decimals = precision < 0 ? 6 : precision;
        boolean scientific = conversion == 'e';
        if (conversion == 'g') {
            int significant = Math.max(decimals, 1);
            decimal = decimal.round(significant);
            scientific = decimal.point < -3 || decimal.point > significant;
            decimals = significant - (scientific ? 1 : decimal.point);
        }
        decimal = decimal.round(decimals + (scientific ? 1 : decimal.point));
        StringBuilder text = new StringBuilder();
        if (scientific)
            decimal.appendSignificand(text, decimals);
        else
            decimal.appendPlain(text, decimals);
        if (decimals == 0 && has(ALTERNATE))
            text.append('.');
        if (scientific) {
            int exponent = Math.abs(decimal.point - 1);
            text.append(decimal.point < 1 ? "e-" : "e+").append(exponent < 10 ? "0" : "").append(exponent);
        }
        signed(Double.doubleToRawLongBits(value) < 0, text.toString());
    }

    private void signed(boolean negative, String magnitude) {
        if (has(GROUP))
            magnitude = group(magnitude);
        if (!negative)
            number(has(PLUS) ? "+" : has(SPACE) ? " " : "", magnitude, "");
        else if (has(PARENTHESES))
            number("(", magnitude, ")");
        else
            number("-", magnitude, "");
    }

    private static String group(String magnitude) {
        int end = 0;
        while (end < magnitude.length() && Character.isDigit(magnitude.charAt(end))) end++;
        StringBuilder text = new StringBuilder(magnitude);
        for (int i = end - 3; i > 0; i -= 3) text.insert(i, ",");
        return text.toString();
    }

    private void number(String prefix, String magnitude, String suffix) {
        if (has(ZEROS))
            magnitude = "0".repeat(Math.max(width - prefix.length() - magnitude.length() - suffix.length(), 0))
                                .concat(magnitude);
        justify(prefix.isEmpty() ? magnitude : prefix + magnitude + suffix);
    }
}
