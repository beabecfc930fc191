package java.io;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Objects;
import oopvm.Formatter;
import oopvm.VM;

/** Prints UTF-8, unbuffered, to a file descriptor or to another stream. */
public class PrintStream extends OutputStream implements Appendable {
    /** Null if output goes to the descriptor. */
    protected OutputStream out;
    private int fd;
    private boolean trouble;
    private boolean closed;
    private boolean autoFlush;

    /** For System, which lies in another package. */
    public PrintStream(int fd) {
        this.fd = fd;
    }

    public PrintStream(OutputStream out) {
        this.out = Objects.requireNonNull(out, "Null output stream");
    }

    public PrintStream(OutputStream out, boolean autoFlush) {
        this(out);
        this.autoFlush = autoFlush;
    }

    public PrintStream(OutputStream out, boolean autoFlush, Charset charset) {
        this(out, autoFlush);
        if (charset != StandardCharsets.UTF_8)
            throw new UnsupportedOperationException("oopvm prints UTF-8 only");
    }

    public PrintStream(OutputStream out, boolean autoFlush, String charset) {
        this(out, autoFlush, Charset.forName(charset));
    }

    private synchronized void emit(String text, boolean newline) {
        if (text == null)
            text = "null";
        if (out == null && !closed) {
            VM.print(fd, text, newline);
            return;
        }
        byte[] bytes = (newline ? text.concat("\n") : text).getBytes();
        write(bytes, 0, bytes.length);
    }

    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    public void writeBytes(byte[] bytes) {
        write(bytes, 0, bytes.length);
    }

    public synchronized void write(byte[] bytes, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        try {
            if (closed)
                trouble = true;
            else if (out == null)
                VM.write(fd, bytes, offset, length);
            else
                out.write(bytes, offset, length);
            if (autoFlush && !closed)
                out.flush();
        } catch (IOException e) {
            trouble = true;
        }
    }

    public synchronized void flush() {
        try {
            if (out != null)
                out.flush();
        } catch (IOException e) {
            trouble = true;
        }
    }

    public synchronized void close() {
        try {
            if (out != null && !closed)
                out.close();
        } catch (IOException e) {
            trouble = true;
        }
        closed = true;
    }

    public synchronized boolean checkError() {
        flush();
        return trouble;
    }

    public void print(String text) {
        emit(text, false);
    }

    public void print(Object value) {
        emit(String.valueOf(value), false);
    }

    public void print(boolean value) {
        emit(String.valueOf(value), false);
    }

    public void print(char value) {
        emit(String.valueOf(value), false);
    }

    public void print(int value) {
        emit(String.valueOf(value), false);
    }

    public void print(long value) {
        emit(String.valueOf(value), false);
    }

    public void print(float value) {
        emit(String.valueOf(value), false);
    }

    public void print(double value) {
        emit(String.valueOf(value), false);
    }

    public void print(char[] value) {
        emit(String.valueOf(value), false);
    }

    public void println() {
        emit("", true);
    }

    public void println(String text) {
        emit(text, true);
    }

    public void println(Object value) {
        emit(String.valueOf(value), true);
    }

    public void println(boolean value) {
        emit(String.valueOf(value), true);
    }

    public void println(char value) {
        emit(String.valueOf(value), true);
    }

    public void println(int value) {
        emit(String.valueOf(value), true);
    }

    public void println(long value) {
        emit(String.valueOf(value), true);
    }

    public void println(float value) {
        emit(String.valueOf(value), true);
    }

    public void println(double value) {
        emit(String.valueOf(value), true);
    }

    public void println(char[] value) {
        emit(String.valueOf(value), true);
    }

    public PrintStream format(String format, Object... arguments) {
        Formatter.print(this, format, arguments);
        return this;
    }

    public PrintStream format(Locale locale, String format, Object... arguments) {
        return format(format, arguments);
    }

    public PrintStream printf(String format, Object... arguments) {
        return format(format, arguments);
    }

    public PrintStream printf(Locale locale, String format, Object... arguments) {
        return format(format, arguments);
    }

    public PrintStream append(CharSequence text) {
        print(text);
        return this;
    }

    public PrintStream append(CharSequence text, int start, int end) {
        return append(String.valueOf(text).substring(start, end));
    }

    public PrintStream append(char c) {
        print(c);
        return this;
    }
}
