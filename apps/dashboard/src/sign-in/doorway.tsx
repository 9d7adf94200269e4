import type { ReactNode } from "react";
import logo from "../logo.svg";
import { DocumentTitle } from "../ui/index.ts";

/** The frame of every screen that comes before an account's own. */
export function Doorway(props: {
  title: string;
  description?: ReactNode;
  children?: ReactNode;
  footer?: ReactNode;
}) {
  return (
    <main className="doorway">
      <DocumentTitle title={props.title} />
      <img src={logo} alt="" width={44} height={44} />
      <h1>{props.title}</h1>
      {props.description && <p>{props.description}</p>}
      <div className="card stack">{props.children}</div>
      {props.footer && <p className="hint">{props.footer}</p>}
    </main>
  );
}
