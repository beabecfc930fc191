package java.lang.invoke;

public final class MethodHandle {}
