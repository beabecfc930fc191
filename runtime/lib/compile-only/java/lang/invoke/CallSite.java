package java.lang.invoke;

public final class CallSite {}
