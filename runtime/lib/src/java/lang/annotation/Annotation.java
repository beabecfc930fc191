package java.lang.annotation;

/** Lets a program's annotation types load. Annotations cannot be read at run time. */
public interface Annotation {
    Class<? extends Annotation> annotationType();
}
