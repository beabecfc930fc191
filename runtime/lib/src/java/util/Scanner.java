package java.util;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.util.function.Function;

/** Reads lines, and tokens separated by white space. */
public final class Scanner implements Iterator<String>, Closeable {
    private static final int CHUNK = 1024;

    private final Reader source;
    private final char[] chunk = new char[CHUNK];
    /** What has been read and not consumed begins at position. */
    private final StringBuilder buffer = new StringBuilder();
    private int position;
    /** Where the token last found by peek ends. */
    private int tokenEnd;
    private boolean exhausted;
    private boolean closed;

    public Scanner(InputStream source) {
        this(source, Charset.defaultCharset());
    }

    public Scanner(InputStream source, String charset) {
        this(source, Charset.forName(charset));
    }

    public Scanner(InputStream source, Charset charset) {
        this.source = new InputStreamReader(source, charset);
    }

    public Scanner(String text) {
        source = null;
        buffer.append(text);
        exhausted = true;
    }

    public Scanner useLocale(Locale locale) {
        return this;
    }

    /** Tells whether the buffer has a character at the index, reading until it does or input ends. */
    private boolean has(int index) {
        if (closed)
            throw new IllegalStateException("Scanner closed");
        while (index >= buffer.length() && !exhausted) {
            try {
                int count = source.read(chunk, 0, CHUNK);
                if (count < 0)
                    exhausted = true;
                else
                    buffer.append(chunk, 0, count);
            } catch (IOException e) {
                exhausted = true;
            }
        }
        return index < buffer.length();
    }

    private void consume(int end) {
        position = end;
        if (position > CHUNK && position > buffer.length() / 2) {
            buffer.delete(0, position);
            position = 0;
        }
    }

    private String peek() {
        int start = position;
        while (has(start) && Character.isWhitespace(buffer.charAt(start))) start++;
        for (tokenEnd = start; has(tokenEnd) && !Character.isWhitespace(buffer.charAt(tokenEnd));) tokenEnd++;
        return start == tokenEnd ? null : buffer.substring(start, tokenEnd);
    }

    private boolean hasNext(Function<String, ?> parser) {
        String token = peek();
        try {
            return token != null && parser.apply(token) != null;
        } catch (NumberFormatException e) {
            return false;
        }
    }

    private <T> T next(Function<String, T> parser) {
        String token = peek();
        if (token == null)
            throw new NoSuchElementException();
        // A token that does not parse is left to be read again, but the space before it is not.
        position = tokenEnd - token.length();
        T value;
        try {
            value = parser.apply(token);
        } catch (NumberFormatException e) {
            throw new InputMismatchException(token.matches("[-+]?\\d+") ? e.getMessage() : null);
        }
        if (value == null)
            throw new InputMismatchException();
        consume(tokenEnd);
        return value;
    }

    private static String ungroup(String token) {
        return token.indexOf(',') >= 0 && token.matches("[-+]?[1-9]\\d{0,2}(,\\d{3})+(\\.\\d*)?")
                ? token.replace(",", "")
                : token;
    }

    private static Integer toInt(String token) {
        return Integer.valueOf(ungroup(token));
    }

    private static Long toLong(String token) {
        return Long.valueOf(ungroup(token));
    }

    /** A type suffix belongs to source code, not to input. */
    private static boolean hasSuffix(String token) {
        return "fFdD".indexOf(token.charAt(token.length() - 1)) >= 0;
    }

    private static Double toDouble(String token) {
        return hasSuffix(token) ? null : Double.valueOf(ungroup(token));
    }

    private static Boolean toBoolean(String token) {
        return token.equalsIgnoreCase("true") || token.equalsIgnoreCase("false") ? Boolean.valueOf(token) : null;
    }

    public boolean hasNext() {
        return peek() != null;
    }

    public String next() {
        return next(token -> token);
    }

    public boolean hasNextInt() {
        return hasNext(Scanner::toInt);
    }

    public int nextInt() {
        return next(Scanner::toInt);
    }

    public byte nextByte() {
        return next(Byte::valueOf);
    }

    public short nextShort() {
        return next(token -> Short.valueOf(ungroup(token)));
    }

    public boolean hasNextLong() {
        return hasNext(Scanner::toLong);
    }

    public long nextLong() {
        return next(Scanner::toLong);
    }

    public boolean hasNextDouble() {
        return hasNext(Scanner::toDouble);
    }

    public double nextDouble() {
        return next(Scanner::toDouble);
    }

    public float nextFloat() {
        return next(token -> hasSuffix(token) ? null : Float.valueOf(ungroup(token)));
    }

    public boolean hasNextBoolean() {
        return hasNext(Scanner::toBoolean);
    }

    public boolean nextBoolean() {
        return next(Scanner::toBoolean);
    }

    public boolean hasNextLine() {
        return has(position);
    }

    private static boolean endsLine(char c) {
        return c == '\n' || c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029;
    }

    public String nextLine() {
        if (!has(position))
            throw new NoSuchElementException("No line found");
        int end = position;
        while (has(end) && !endsLine(buffer.charAt(end))) end++;
        String line = buffer.substring(position, end);
        if (has(end) && buffer.charAt(end++) == '\r' && has(end) && buffer.charAt(end) == '\n')
            end++;
        consume(end);
        return line;
    }

    public void close() {
        closed = true;
    }
}
