package java.lang.reflect;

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
}
