import type { LucideIcon } from "lucide-react";
import { type CSSProperties, type ReactNode, useId } from "react";

interface Titled {
  title: string;
  description?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export const DocumentTitle = ({ title }: { title: string }) => <title>{`${title} · AgentMail Relay`}</title>;

export function Page({ title, description, action, children }: Titled) {
  return (
    <>
      <DocumentTitle title={title} />
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {description && <p>{description}</p>}
        </div>
        {action}
      </header>
      {children}
    </>
  );
}

export function Card({ title, description, action, children }: Titled) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <div className="card-head">
        <div>
          <h2 id={id}>{title}</h2>
          {description && <p>{description}</p>}
        </div>
        {action && <div className="actions">{action}</div>}
      </div>
      {children}
    </section>
  );
}

interface RowProps {
  icon?: LucideIcon;
  /** In place of an icon. */
  lead?: ReactNode;
  title: ReactNode;
  detail?: ReactNode;
  /** Its buttons. */
  children?: ReactNode;
}

/** One item of a `<ul className="rows">`. */
export function Row({ icon, lead, title, detail, children }: RowProps) {
  return (
    <li className="row">
      {icon ? <RowIcon icon={icon} /> : lead}
      <div className="row-text">
        <div className="row-title">{title}</div>
        {detail && <div className="hint">{detail}</div>}
      </div>
      {children && <div className="actions">{children}</div>}
    </li>
  );
}

export const RowIcon = ({ icon: Icon }: { icon: LucideIcon }) => (
  <span className="avatar plain">
    <Icon />
  </span>
);

const HUES = [228, 160, 30, 275, 340, 195];

export function Avatar({ name }: { name: string }) {
  const characters = [...name];
  const sum = characters.reduce((total, character) => total + character.charCodeAt(0), 0);
  return (
    <span className="avatar" style={{ "--hue": HUES[sum % HUES.length] } as CSSProperties} aria-hidden>
      {characters[0]?.toUpperCase()}
    </span>
  );
}

interface BadgeProps {
  tone?: "good" | "warning" | "bad" | "accent";
  icon?: LucideIcon;
  children: ReactNode;
}

export function Badge({ tone, icon: Icon, children }: BadgeProps) {
  return (
    <span className={`badge ${tone ?? ""}`}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

/** Beside a link's name. Nothing is shown of none. */
export function Count({ of = 0, what }: { of?: number; what: string }) {
  if (of === 0) return null;
  return (
    <span className="count">
      {of > 99 ? "99+" : of}
      <span className="unseen"> {what}</span>
    </span>
  );
}
