package java.lang.invoke;

public final class LambdaMetafactory {
    public static native CallSite metafactory(MethodHandles.Lookup caller, String name, MethodType factoryType,
            MethodType erasedType, MethodHandle body, MethodType exactType);
}
