package java.io;

import java.nio.charset.Charset;
import java.util.Objects;

/** Decodes a stream of bytes. */
public class InputStreamReader extends Reader {
    private final InputStream in;
    private final Charset charset;
    private final byte[] bytes = new byte[4096];
    /** How many bytes at the start of the array are an unfinished sequence. */
    private int pending;
    private String decoded = "";
    private int position;

    public InputStreamReader(InputStream in) {
        this(in, Charset.defaultCharset());
    }

    public InputStreamReader(InputStream in, String charset) {
        this(in, Charset.forName(charset));
    }

    public InputStreamReader(InputStream in, Charset charset) {
        this.in = Objects.requireNonNull(in);
        this.charset = charset;
    }

    public synchronized int read(char[] chars, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, chars.length);
        while (length > 0 && position == decoded.length()) {
            int added = in.read(bytes, pending, bytes.length - pending);
            if (added < 0 && pending == 0)
                return -1;
            int total = pending + Math.max(added, 0);
            int complete = added < 0 ? total : charset.completeLength(bytes, total);
            decoded = charset.decodeBytes(bytes, 0, complete);
            position = 0;
            pending = total - complete;
            System.arraycopy(bytes, complete, bytes, 0, pending);
        }
        int count = Math.min(length, decoded.length() - position);
        decoded.getChars(position, position + count, chars, offset);
        position += count;
        return count;
    }

    public void close() throws IOException {
        in.close();
    }
}
