package java.io;

import java.util.Objects;

/** Reads lines that end in LF, CR or CR LF. */
public class BufferedReader extends Reader {
    private final Reader in;
    private final char[] buffer;
    private int position;
    private int end;
    /** A line has just ended in CR, so an LF that comes next belongs to it. */
    private boolean afterReturn;

    public BufferedReader(Reader in) {
        this(in, 4096);
    }

    public BufferedReader(Reader in, int size) {
        if (size <= 0)
            throw new IllegalArgumentException("Buffer size <= 0");
        this.in = in;
        buffer = new char[size];
    }

    private boolean fill() throws IOException {
        while (position == end || afterReturn) {
            if (position == end) {
                position = 0;
                end = Math.max(in.read(buffer, 0, buffer.length), 0);
                if (end == 0)
                    return false;
            }
            if (afterReturn && buffer[position] == '\n')
                position++;
            afterReturn = false;
        }
        return true;
    }

    public synchronized int read() throws IOException {
        return fill() ? buffer[position++] : -1;
    }

    public synchronized int read(char[] chars, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, chars.length);
        if (length == 0)
            return 0;
        if (!fill())
            return -1;
        int count = Math.min(length, end - position);
        System.arraycopy(buffer, position, chars, offset, count);
        position += count;
        return count;
    }

    public synchronized String readLine() throws IOException {
        StringBuilder earlier = null;
        while (fill()) {
            int stop = position;
            while (stop < end && buffer[stop] != '\n' && buffer[stop] != '\r') stop++;
            String part = new String(buffer, position, stop - position);
            position = stop;
            if (stop < end) {
                afterReturn = buffer[position++] == '\r';
                return earlier == null ? part : earlier.append(part).toString();
            }
            earlier = earlier == null ? new StringBuilder(part) : earlier.append(part);
        }
        return earlier == null ? null : earlier.toString();
    }

    public void close() throws IOException {
        in.close();
    }
}
