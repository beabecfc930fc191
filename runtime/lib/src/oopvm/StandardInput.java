package oopvm;

import java.io.InputStream;
import java.util.Objects;

/** System.in. Its buffer is allocated by the first read, so that it is absent from the heap of other programs. */
public final class StandardInput extends InputStream {
    private byte[] buffer;
    private int position;
    private int end;

    private boolean fill() {
        if (position < end)
            return true;
        if (buffer == null)
            buffer = new byte[8192];
        position = 0;
        end = Math.max(VM.read(0, buffer, 0, buffer.length), 0);
        return end > 0;
    }

    public synchronized int read() {
        return fill() ? buffer[position++] & 0xff : -1;
    }

    public synchronized int read(byte[] bytes, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        if (length == 0)
            return 0;
        if (!fill())
            return -1;
        int count = Math.min(length, end - position);
        System.arraycopy(buffer, position, bytes, offset, count);
        position += count;
        return count;
    }

    public synchronized int available() {
        return end - position;
    }
}
