package java.io;

import java.util.Arrays;
import java.util.Objects;

public abstract class InputStream implements Closeable {
    public InputStream() {}

    public abstract int read() throws IOException;

    public int read(byte[] bytes) throws IOException {
        return read(bytes, 0, bytes.length);
    }

    public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        int count = 0;
        for (int next; count < length && (next = read()) >= 0; count++) bytes[offset + count] = (byte) next;
        return count == 0 && length > 0 ? -1 : count;
    }

    public byte[] readAllBytes() throws IOException {
        return readNBytes(Integer.MAX_VALUE);
    }

    public byte[] readNBytes(int limit) throws IOException {
        if (limit < 0)
            throw new IllegalArgumentException("len < 0");
        byte[] bytes = new byte[Math.min(limit, 8192)];
        int count = 0;
        for (int added; count < limit && (added = read(bytes, count, bytes.length - count)) >= 0;) {
            count += added;
            if (count == bytes.length)
                bytes = Arrays.copyOf(bytes, (int) Math.min(2L * count, limit));
        }
        return Arrays.copyOf(bytes, count);
    }

    public int available() throws IOException {
        return 0;
    }

    public void close() throws IOException {}
}
