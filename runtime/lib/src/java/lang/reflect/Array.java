package java.lang.reflect;

import java.util.Arrays;
import java.util.Objects;
import oopvm.VM;

/** Creates arrays whose type is known only at run time. */
public final class Array {
    private Array() {}

    public static Object newInstance(Class<?> component, int length) {
        if (Objects.requireNonNull(component) == void.class)
            throw new IllegalArgumentException();
        if (length < 0)
            throw new NegativeArraySizeException(Integer.toString(length));
        return VM.newArray(component, length);
    }

    public static Object newInstance(Class<?> component, int... lengths) {
        if (lengths.length == 0)
            throw new IllegalArgumentException("Wrong number of dimensions");
        if (lengths.length == 1)
            return newInstance(component, lengths[0]);
        int[] inner = Arrays.copyOfRange(lengths, 1, lengths.length);
        Object[] rows = (Object[]) newInstance(newInstance(component, new int[inner.length]).getClass(), lengths[0]);
        for (int i = 0; i < rows.length; i++) rows[i] = newInstance(component, inner);
        return rows;
    }
}
