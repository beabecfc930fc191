package java.lang;

import java.io.Serializable;
import java.util.Objects;
import oopvm.VM;

/** One frame of a stack trace. */
public final class StackTraceElement implements Serializable {
    private static final int NATIVE_LINE = -2;

    private String declaringClass;
    private String methodName;
    private String fileName;
    private int lineNumber;

    private StackTraceElement() {}

    public StackTraceElement(String declaringClass, String methodName, String fileName, int lineNumber) {
        this.declaringClass = Objects.requireNonNull(declaringClass, "Declaring class is null");
        this.methodName = Objects.requireNonNull(methodName, "Method name is null");
        this.fileName = fileName;
        this.lineNumber = lineNumber;
    }

    static StackTraceElement[] decode(long[] backtrace) {
        StackTraceElement[] frames = new StackTraceElement[backtrace == null ? 0 : backtrace.length / 2];
        for (int i = 0; i < frames.length; i++) {
            frames[i] = new StackTraceElement();
            VM.describeFrame(backtrace[2 * i], backtrace[2 * i + 1], frames[i]);
        }
        return frames;
    }

    public String getClassName() {
        return declaringClass;
    }

    public String getMethodName() {
        return methodName;
    }

    public String getFileName() {
        return fileName;
    }

    public int getLineNumber() {
        return lineNumber;
    }

    public boolean isNativeMethod() {
        return lineNumber == NATIVE_LINE;
    }

    public String toString() {
        String place;
        if (isNativeMethod())
            place = "Native Method";
        else if (fileName == null)
            place = "Unknown Source";
        else
            place = lineNumber < 0 ? fileName : fileName + ":" + lineNumber;
        String module = declaringClass.startsWith("java.") || declaringClass.startsWith("oopvm.") ? "java.base/" : "";
        return module + declaringClass + "." + methodName + "(" + place + ")";
    }

    public boolean equals(Object other) {
        return other instanceof StackTraceElement that && lineNumber == that.lineNumber
                && declaringClass.equals(that.declaringClass) && methodName.equals(that.methodName)
                && Objects.equals(fileName, that.fileName);
    }

    public int hashCode() {
        return Objects.hash(declaringClass, methodName, fileName, lineNumber);
    }
}
